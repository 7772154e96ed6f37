import math

import numpy as np
import pytest

from scarakit import InputError, MockDrive, Scara
from scarakit._control.sensing.joint_states import JointStates
from support.robots import four_joint_urdf, shipped_arm


def driven(command, seconds, until=math.inf, arm=None, start=None, positions=False, **settings):
    arm = arm or shipped_arm()
    mock = MockDrive(arm, "position" if positions else "velocity", start=start, **settings)
    track = []
    for cycle in range(round(seconds * 250) + 1):
        track.append(mock.read(cycle / 250)[0])
        if cycle / 250 < until:
            mock.write(command, cycle / 250)
    return np.array(track)


@pytest.mark.parametrize("seed", range(5))
def test_late_and_lost_positions_do_not_make_the_drive_run_ahead(seed):
    rng, speed, now, lead = np.random.default_rng(seed), 0.5, 0.0, []
    mock = MockDrive(shipped_arm(), "position", start=[0, 1.2, 0.02])
    for step in range(500):
        now += 1 / 250 + rng.uniform(0.005, 0.06) * (rng.random() < 0.1)
        lead.append(mock.read(now).positions[0] - speed * step / 250)
        if rng.random() > 0.05:
            mock.write([speed * step / 250, 1.2, 0.02], now)
    assert max(lead) < 8 * speed / 250  # it runs on for three cycles, and then has to brake


@pytest.mark.parametrize("every", [5, 10, 20])
def test_a_stream_of_which_most_is_lost_is_not_taken_for_a_faster_one(every):
    mock, speed = MockDrive(shipped_arm(), "position", start=[-1, 1.2, 0.02]), 2.0
    for step in range(500):
        position = mock.read(step / 250).positions[0]
        if step < 125 or (step < 250 and step % every == 0):
            mock.write([last := -1 + speed * step / 250, 1.2, 0.02], step / 250)
        assert position - last < 0.05 * speed  # it runs on for a few cycles, and has to brake
    assert position > last - 0.05 * speed


def test_velocities_are_integrated():
    arm = Scara.from_urdf(four_joint_urdf())
    track = driven(
        (0.2, -0.1, -0.01, 0),
        2.2,
        until=2,
        arm=arm,
        start=[0, 1.2, -0.05, 0],
        command_timeout=0.005,
    )
    assert track[-1] == pytest.approx((0.4, 1.0, -0.07, 0), abs=1e-3)


@pytest.mark.parametrize("positions", [False, True])
def test_limits_are_enforced(positions):
    arm, track = shipped_arm(), driven((100, -100, 100), 1, positions=positions)
    assert track[-1] == pytest.approx([arm.upper[0], arm.lower[1], arm.upper[2]])
    assert (np.abs(np.diff(track, axis=0)) * 250 <= arm.max_speed + 1e-9).all()
    assert (np.abs(np.diff(track[:30], 2, axis=0)) * 250**2 <= arm.max_acceleration + 1e-6).all()


def test_a_step_of_position_is_reached():
    assert driven((1, 0, 0.1), 1.5, positions=True)[-1] == pytest.approx((1, 0, 0.1), abs=1e-6)


def test_limits_and_the_watchdog_can_be_switched_off():
    assert driven((100, 0, 0), 1, until=0.001, enforce_limits=False, command_timeout=0)[
        -1, 0
    ] == pytest.approx(100)
    assert driven((1, 0, 0), 1, until=0.001, enforce_limits=False)[-1, 0] == pytest.approx(
        0.1, abs=0.005
    )


def test_the_watchdog_bites_on_time_even_if_the_mock_itself_stalls():
    mock = MockDrive(shipped_arm(), start=[0, 1.2, 0], enforce_limits=False)
    mock.write((1, 0, 0), 0.0)
    assert mock.read(5.0)[0][0] == pytest.approx(0.1)


def test_delay_lag_and_noise_act_as_stated():
    late = driven((1, 0, 0), 0.2, enforce_limits=False, delay=0.03, lag=0.05)
    assert late[-1, 0] == pytest.approx(0.17 - 0.05 * (1 - math.exp(-0.17 / 0.05)))
    assert driven((0, 0, 0), 4, noise=0.001).std(axis=0) == pytest.approx([0.001] * 3, rel=0.1)


def test_backlash_loses_its_play_and_coarse_encoders_count():
    assert driven((1, 0, 0.1), 0.2, enforce_limits=False, backlash=0.02)[-1] == pytest.approx(
        (0.19, 1.2, 0.04)
    )
    counts = driven((0.1, 0, 0.01), 1, encoder_bits=10) / [math.tau, math.tau, 0.15] * 1024
    assert counts == pytest.approx(counts.round())
    assert np.ptp(counts, axis=0).round().tolist() == [16, 0, 68]


@pytest.mark.parametrize(
    ("fault", "value", "reads"),
    [
        ("jam", True, (0.1, 1.2, 0.04)),
        ("frozen", True, (0.1, 1.2, 0.04)),
        ("wrapped", True, (0.2 + math.tau, 1.2, 0.04)),
        ("zeros", True, (0, 1.2, 0.04)),
        ("sag", 0.002, (0.2, 1.2, 0.042)),
    ],
)
def test_a_fault_can_begin_at_any_time(fault, value, reads):
    mock = MockDrive(shipped_arm(), enforce_limits=False, command_timeout=0, faulty_joint="theta1")
    mock.write((1, 0, 0.1), 0.0)
    mock.read(0.1)
    setattr(mock.settings, fault, value)
    assert mock.read(0.2).positions == pytest.approx(reads)
    assert mock.positions[0] == pytest.approx(0.1 if fault == "jam" else 0.2)


def test_gaps_and_a_skewed_clock():
    mock = MockDrive(shipped_arm(), gap=0.25, clock_offset=-3)
    readings = [mock.read(eighth / 8) for eighth in range(5, 10)]
    assert [r and r.stamp for r in readings] == [-2.375, None, None, -2, -1.875]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"lagg": 1}, "did you mean 'lag'"),
        ({"lag": -1}, "from 0"),
        ({"faulty_joint": "x"}, "joint"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(InputError, match=message):
        MockDrive(shipped_arm(), **setting)


@pytest.mark.parametrize("command", [(1, 0), (math.nan, 0, 0), (0, math.inf, 0)])
def test_a_bad_command_is_refused(command):
    with pytest.raises(InputError):
        driven(command, 0.1)


def test_joint_states_are_merged_by_name_and_only_a_bad_position_is_refused():
    states = JointStates(["a", "b"])
    states.update(["finger", "b"], [math.nan, 2.0], [], 1.0)
    assert states.reading() is None
    states.update(["a"], [1.0], [math.nan], 1.5)
    states.update(["b"], [3.0], [], 1.5)
    states.update(["b"], [9.0], [], 1.2)
    for names, positions in ((["b", "a"], [5.0, math.nan]), (["a", "b"], [5.0])):
        with pytest.raises(InputError):
            states.update(names, positions, [], 2.0)
    assert states.reading() == ([1.0, 3.0], [1.5, 1.5])
    assert states.velocities == [0.0, 2.0]
