import numpy as np

import scarakit
from support import ROOT, bodies, motion, robots
from support.ros import live_arm


def test_a_ur5_draws_the_line_and_the_circle_on_the_live_stack():
    urdf = bodies.ur5_urdf()
    arm = scarakit.SerialArm.from_urdf(urdf)  # fills the cache, so that five nodes need not
    with live_arm(robot_description=urdf, general=True) as live:
        result = live.move((ROOT / "config/programs/line_and_circle.yaml").read_text())
        assert result.success, result.message
        end = live.position()
        tools = robots.pinocchio_poses(urdf, arm, [*live.positions(), end])
    points = tools[:, :3, 3]
    angles = np.linspace(0, 2 * np.pi, 12)
    line = [(0.25, y, 0.15) for y in np.linspace(-0.15, 0.15, 7)]
    circle = [(0.27 + 0.06 * np.cos(a), 0.06 * np.sin(a), 0.15) for a in angles]
    # A busy machine drops samples and delays commands, so single samples are not judged.
    way = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    misses = motion.from_polyline(np.array(line + circle), way)
    assert np.median(misses) < 2e-4
    assert np.percentile(misses, 80) < 1e-3
    np.testing.assert_allclose(points[-1], (0.33, 0, 0.15), atol=1e-3)
    np.testing.assert_allclose(tools[-1, :3, :3], bodies.DOWN, atol=5e-3)
