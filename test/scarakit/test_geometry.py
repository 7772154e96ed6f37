"""The public conversions between rotations, judged by SciPy."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from scarakit import InputError, Scara, geometry

MIRROR = np.diag([1.0, -1.0, 1.0, 1.0])


@pytest.mark.parametrize("seed", range(5))
def test_the_conversions_take_lists_and_agree_with_scipy(seed):
    turn = Rotation.from_quat(np.random.default_rng(seed).normal(size=4))
    matrix, rpy, vector = turn.as_matrix().tolist(), turn.as_euler("xyz"), turn.as_rotvec()
    assert_allclose(geometry.rotation_from_rpy(*rpy), matrix, atol=1e-12)
    assert_allclose(geometry.rotation_about(vector, turn.magnitude()), matrix, atol=1e-12)
    assert_allclose(geometry.rotation_from_quaternion(3 * turn.as_quat()), matrix, atol=1e-12)
    assert_allclose(geometry.rpy_from_rotation(matrix), rpy)
    assert_allclose(geometry.quaternion_from_rotation(matrix), turn.as_quat(canonical=True))
    pose = geometry.transform(matrix, [1, 2, 3])
    assert_allclose(geometry.invert(pose.tolist()), np.linalg.inv(pose), atol=1e-12)


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (geometry.transform, [[0.1, 0.2, 0.3]], "3x3"),
        (geometry.transform, [None, 5], "3 numbers"),
        (geometry.invert, [MIRROR], "no rotation"),
        (geometry.rotation_about, [[0, 0, 0], 1], "length"),
        (geometry.rotation_from_rpy, [math.nan, 0, 0], "finite"),
        (geometry.rotation_from_quaternion, [[0, 0, 1]], "4 numbers"),
        (geometry.rpy_from_rotation, [2 * np.eye(3)], "no rotation"),
    ],
)
def test_bad_input_is_named(function, arguments, cause):
    with pytest.raises(InputError, match=cause):
        function(*arguments)


def test_a_scara_refuses_a_mirrored_pose():
    arm = Scara.load()
    with pytest.raises(InputError, match="no rotation"):
        arm.inverse(arm.matrix(arm.home) @ MIRROR)
