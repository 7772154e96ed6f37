"""What a notebook needs: formulas, tables and plots, and the shipped notebook itself."""

import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scarakit
from scarakit import Line, ModelError, Scara, SerialArm, Wait
from support import ROOT, bodies
from support.robots import (
    ORDERS,
    four_joint_urdf,
    pinocchio_poses,
    random_joints,
    random_scara_urdf,
    shipped_arm,
)

sympy = pytest.importorskip("sympy")


def at(formulas, expression, q):
    return np.array(sympy.N(expression.xreplace(formulas.values_at(q))), float)


def test_the_shipped_arms_formulas_are_the_textbooks():
    formulas = shipped_arm().symbolic()
    (t1, t2, d3), (a1, a2), cos, sin = formulas.q, formulas.lengths, sympy.cos, sympy.sin
    wanted = [a1 * cos(t1) + a2 * cos(t1 + t2), a1 * sin(t1) + a2 * sin(t1 + t2), 0.2 - d3]
    assert [*formulas.position] == wanted
    assert formulas.determinant == -a1 * a2 * sin(t2)


@pytest.mark.parametrize(("order", "tilt"), [*((order, 0) for order in ORDERS), ("RR", 0.01)])
def test_any_scaras_formulas_agree_with_pinocchio(order, tilt):
    arm = Scara.from_urdf(urdf := random_scara_urdf(2, order, tilt))
    formulas, (q,) = arm.symbolic(), random_joints(arm, 1)
    assert_allclose(
        at(formulas, formulas.transform, q), pinocchio_poses(urdf, arm, [q])[0], atol=1e-9
    )
    assert_allclose(at(formulas, formulas.jacobian, q), arm.jacobian(q), atol=1e-9)
    wanted = np.linalg.det(arm.task_jacobian(q))
    assert at(formulas, formulas.determinant, q) == pytest.approx(wanted, abs=1e-9)


def test_a_ur5s_determinant_is_the_published_one():
    """det J = a2 a3 sin(q3) sin(q5) (a2 cos(q2) + a3 cos(q2 + q3) + d5 sin(q2 + q3 + q4))."""
    formulas = SerialArm.from_urdf(bodies.ur5_urdf()).symbolic()
    a2, a3, d5, q = -0.425, -0.39225, 0.09465, np.array([0.3, -1.0, 1.2, 0.4, 0.9, 2.0])
    across = a2 * np.cos(q[1]) + a3 * np.cos(q[1:3].sum()) + d5 * np.sin(q[1:4].sum())
    wanted = a2 * a3 * np.sin(q[2]) * np.sin(q[4]) * across
    assert at(formulas, formulas.determinant, q) == pytest.approx(wanted)
    with pytest.raises(ModelError, match="6 x 7"):
        _ = SerialArm.from_urdf(bodies.zigzag_urdf("zyzyzyz")).symbolic().determinant


def cells_of(page):
    root = ET.fromstring(f"<div>{page.removesuffix('>')}/></div>")
    assert root.find("img").get("src").startswith("data:image/png;base64,")
    return [[cell.text for cell in row] for row in root.iter("tr")]


def test_an_arm_and_a_trajectory_display_as_tables_in_which_names_stay_text():
    name = r"<b>$\frac$</b>"
    spelled = name.replace("<", "&lt;").replace(">", "&gt;")
    first = Scara.from_urdf(four_joint_urdf()).joint_names[0]
    arm = Scara.from_urdf(four_joint_urdf().replace(f'"{first}"', f'"{spelled}"'))
    assert cells_of(arm._repr_html_())[1][:2] == [name, "rad"]
    path = scarakit.plan(arm, [Line([0.01, 0, 0], relative=True), Wait(0.5, place=name)])
    row = [f"{name} (wait)", f"{path.duration - 0.5:.4g}", "0.5"]
    assert cells_of(path._repr_html_())[2] == row


def test_the_ellipse_that_is_drawn_has_the_area_of_the_manipulability():
    from matplotlib.figure import Figure

    arm, q = shipped_arm(), [0.3, 1.0, 0.0]
    x, y = arm.plot(q, Figure().subplots()).lines[-1].get_data()
    area = abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
    assert area == pytest.approx(np.pi * 0.25**2 * arm.a1 * arm.a2 * np.sin(1.0), rel=1e-3)


def test_the_shipped_notebook_runs_and_shows_its_plots(tmp_path):
    client = pytest.importorskip("nbclient")
    book = pytest.importorskip("nbformat").read(ROOT / "config/notebooks/resolved_rate.ipynb", 4)
    assert not any(cell.get("outputs") for cell in book.cells)
    client.execute(book, cwd=tmp_path, timeout=600)
    outputs = [output for cell in book.cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    kinds = [kind for output in outputs for kind in output.get("data", ())]
    assert kinds.count("image/png") == 3
    assert kinds.count("text/html") == 2
    printed = "".join(output.get("text", "") for output in outputs)
    open_loop, closed_loop = map(float, re.findall(r"ends ([\d.]+) mm", printed))
    assert open_loop > 1 > 0.1 > closed_loop
