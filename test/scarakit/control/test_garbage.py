"""A motion that is over is freed at once: a run of the garbage collector would stall a cycle."""

import gc
import weakref

import pytest

from scarakit import Line
from support.rig import Bench

STARTS = {
    "move": lambda bench: bench.move(Line([0.3, 0.0, 0.1]), speed=0.05),
    "jog": lambda bench: bench.jog([-0.02, 0, 0], 0.02),
    "trajectory": lambda bench: bench.follow((5.0, bench.arm.home + 0.01)),
}


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_collector")
@pytest.mark.parametrize("kind", STARTS)
def test_a_motion_that_was_cut_short_is_freed_by_the_next(kind):
    bench = Bench()
    STARTS[kind](bench)
    bench.run(0.05)
    reference = weakref.ref(bench.controller._motion._course.playback.reference)
    bench.controller.cancel()
    bench.run(1.5)
    assert reference()
    STARTS["move"](bench)
    assert reference() is None
