"""What a mock drive is like, and which faults it has."""

from __future__ import annotations

from dataclasses import dataclass

from scarakit._control.settings import Checked, flag, number, text


@dataclass
class MockSettings(Checked):
    """The keywords of `MockDrive`, and the parameters of mock_hardware."""

    rate: float = number(250.0, 1, 100_000, "Readings per second.")
    physics: bool = flag(False, "Move the URDF's masses in MuJoCo, by torque-limited servos.")
    enforce_limits: bool = flag(True, "Keep position, speed and acceleration limits.")
    command_timeout: float = number(0.1, 0, 60, "The watchdog, in seconds; 0 turns it off.")
    delay: float = number(0.0, 0, 10, "Seconds before a command acts.")
    lag: float = number(0.0, 0, 10, "The drives' time constant, in seconds.")
    sag: float = number(0.0, 0, 1, "Metres by which the tool hangs below its command.", live=True)
    backlash: float = number(0.0, 0, 1, "Radians of play in each turning joint.", live=True)
    noise: float = number(0.0, 0, 10, "The encoders' standard deviation: rad or m.", live=True)
    encoder_bits: float = number(
        0.0, 0, 32, "Of the counts in a turn, or in a slide's travel; 0 is exact.", live=True
    )
    gap: float = number(0.0, 0, 60, "Seconds without a reading, in each gap_every.", live=True)
    gap_every: float = number(1.0, 0.001, 3600, "Seconds from one gap to the next.", live=True)
    clock_offset: float = number(
        0.0, -1e10, 1e10, "Seconds by which the stamps are ahead; negative is behind.", live=True
    )
    jam: bool = flag(False, "The joint is blocked.", live=True)
    frozen: bool = flag(False, "The reading stays as it is, with fresh stamps.", live=True)
    wrapped: bool = flag(False, "An angle reads a whole turn more.", live=True)
    zeros: bool = flag(False, "The reading is zero.", live=True)
    faulty_joint: str = text("", "The joint that the last four are about; empty is all.")
