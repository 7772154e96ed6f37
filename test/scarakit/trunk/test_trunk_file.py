import numpy as np
import pytest

from scarakit import InputError, Trunk
from support import ROOT
from support.dynamics import trunk_link, write_trunk

TUBE = {"outer_diameter": 0.01, "inner_diameter": 0.008, "length": 0.024, "density": 7600}
BALL = {"outer_diameter": 0.02, "inner_diameter": 0.016, "hole_diameter": 0.01, "density": 7800}


def of_parts(*parts):
    return trunk_link(mass=None, inertia=None, parts=list(parts))


def test_the_published_parts_give_the_published_masses():
    links = Trunk.load("five_links").body.links
    assert [round(1000 * links[name].inertial.mass, 1) for name in ("link1", "link2")] == [
        21.7,
        6.7,
    ]


def test_the_inertia_of_parts_is_that_of_a_cloud_of_points_inside_them(tmp_path):
    link = of_parts({"tube": TUBE | {"at": 0.015}}, {"ball": BALL | {"at": 0.04}})
    ours = Trunk.load(write_trunk(tmp_path, link)).body.links["link1"].inertial
    # Rings about z, on a grid of 0.02 mm.
    r, z = np.meshgrid(np.arange(1e-5, 0.01, 2e-5), np.arange(1e-5, 0.05, 2e-5))
    in_tube = (r > 0.004) & (r < 0.005) & (abs(z - 0.015) < 0.012)
    distance = np.hypot(r, z - 0.04)
    in_ball = (distance > 0.008) & (distance < 0.01) & ~((z < 0.04) & (r < distance / 2))
    mass = (7600 * in_tube + 7800 * in_ball) * 2 * np.pi * r * 2e-5**2
    center = (mass * z).sum() / mass.sum()
    across = (mass * (r**2 / 2 + (z - center) ** 2)).sum()
    assert ours.mass == pytest.approx(mass.sum(), rel=1e-3)
    assert ours.center == pytest.approx([0, 0, center], rel=1e-3)
    assert ours.inertia == pytest.approx(np.diag([across, across, (mass * r**2).sum()]), rel=1e-3)


def test_a_point_mass_may_be_given_by_its_inertia_about_the_joint(tmp_path):
    link = trunk_link(length=0.6, mass=0.7, inertia=None, inertia_about_joint=[0.063, 0.063, 0])
    body = Trunk.load(write_trunk(tmp_path, link)).body
    assert body.mass_matrix(body.neutral) == pytest.approx(np.diag([0.063, 0.063, 0]))


def test_a_file_from_windows_with_bare_exponents_reads_like_a_clean_one(tmp_path):
    text = (ROOT / "config/trunks/published.yaml").read_text(encoding="utf-8")
    path = tmp_path / "saved.yaml"
    path.write_bytes(text.replace("0.6e-6", "6e-7").replace("\n", "\r\n").encode("utf-16"))
    assert (Trunk.load(path).torques(0.5).total == Trunk.load().torques(0.5).total).all()


def spinning(**keys):
    return trunk_link(motion=[{"axis": "x", "angle": 1, "duration": 1} | keys])


@pytest.mark.parametrize(
    ("link", "message"),
    [
        (trunk_link(lenght=1), "did you mean 'length'"),
        (trunk_link(length=0), "above 0"),
        (trunk_link(mass=-1), "above 0"),
        (trunk_link(mass="0,02"), "decimal point"),
        (trunk_link(actuator="invers"), "did you mean 'inverse'"),
        (trunk_link(inertia=None), "link 2 needs 'parts', or 'mass' and"),
        (trunk_link(inertia=[1, 1, 3]), "link 2 has an impossible inertia"),
        (trunk_link(inertia=None, inertia_about_joint=[1e-6] * 3), "link 2 has an impossible"),
        (trunk_link(max_tilt=30), "radians"),
        (trunk_link(start=[{"x": 1, "y": 1}]), "order of spins"),
        (trunk_link(parts=[{"tube": TUBE}]), "'mass' follows from 'parts'"),
        (of_parts(), "at least one part"),
        (of_parts({"tube": TUBE | {"inner_diameter": 0.01}}), "less than outer_diameter"),
        (of_parts({"tube": TUBE | {"material": "steel"}}), "one of 'material' and 'density'"),
        (of_parts({"ball": BALL}), "'at' is missing"),
        (spinning(duration=0), "above 0"),
        (spinning(angle=1e200), "at most"),
        (spinning(axis="w"), "unknown axis"),
        (spinning(ramp=0.1), "trapezoid"),
        (spinning(profile="trapezoid", ramp=0.6), "at most 0.5"),
        (spinning(wait=1), "unknown key 'axis'"),
    ],
)
def test_a_bad_link_is_refused_with_its_line(tmp_path, link, message):
    with pytest.raises(InputError, match=rf"trunk\.yaml, line \d+: .*{message}"):
        Trunk.load(write_trunk(tmp_path, trunk_link(), link))


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([], "1 to 1000 links"),
        ([trunk_link()] * 1001, "1 to 1000 links"),
        ([trunk_link(start=[{"x": 0.1}] * 101)] * 100, "at most 10,000 spins"),
    ],
)
def test_an_absurd_size_is_refused(tmp_path, links, message):
    with pytest.raises(InputError, match=message):
        Trunk.load(write_trunk(tmp_path, *links))
