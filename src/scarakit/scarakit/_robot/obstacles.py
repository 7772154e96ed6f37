"""One change of a running controller's obstacles, in three steps; the second may be slow."""

from __future__ import annotations

from scarakit._board.controller import BoardController
from scarakit._cell.scene import with_obstacles
from scarakit._control.controller import Controller
from scarakit._limits.validity import is_ready
from scarakit._sources.jog import get_ready_to_jog


class ObstacleChange:
    """The adding, replacing or removing of one obstacle: make it, `prepare` it, and `finish` it.

    `text` is the obstacle's YAML, or empty to remove it. The constructor raises if it is malformed.

    The first obstacle of a cell loads the collision checks, and a mesh has to be read. Either may
    take seconds, in which the arm could reach the obstacle. So with `may_wait` false, a moving arm
    pauses meanwhile.
    """

    def __init__(
        self, controller: Controller | BoardController, name: str, text: str, *, may_wait: bool
    ):
        self._controller, before = controller, controller.arm
        self._arm = arm = with_obstacles(before, {name: text})
        new = arm._scene.obstacles.get(name)
        slow = new is not None and (new.shape.kind == "mesh" or not is_ready(before))
        self._pauses: int | None = None  # the controller's count after our pause
        if slow and not may_wait and controller.state in ("moving", "jogging"):
            controller.pause()
            self._pauses = controller._pauses

    def prepare(self) -> None:
        """Load the collision checks for the new obstacles. Raises for what cannot be checked.

        This is the slow step. It does not touch the controller, and so may run in any thread.
        """
        get_ready_to_jog(self._arm)

    def finish(self, *, prepared: bool) -> None:
        """Give the controller the new obstacles, and resume a move that was paused for them.

        If they could not be `prepared`, that move is canceled instead.
        """
        controller = self._controller
        ours = self._pauses == controller._pauses and controller.state in ("moving", "paused")
        if prepared:
            controller._take_scene(self._arm._scene)
        if ours and prepared:
            controller.resume()
        elif ours:
            controller.cancel("an obstacle was added that cannot be checked")
