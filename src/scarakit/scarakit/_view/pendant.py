"""The teach pendant: the panels that edit a program and its cell, and save them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from scarakit._cell.schema import is_cell
from scarakit._errors import InputError
from scarakit._view.arm_scene import ArmScene
from scarakit._view.frame_panel import FramePanel
from scarakit._view.keeping import Keeper
from scarakit._view.meshes import Meshes
from scarakit._view.move_fields import MoveFields
from scarakit._view.obstacle_panel import ObstaclePanel
from scarakit._view.pallet_panel import PalletPanel
from scarakit._view.program_marks import ProgramMarks
from scarakit._view.saving import Document, Saver
from scarakit._view.stage import Stage
from scarakit._view.teaching import Teacher
from scarakit._view.tool_panel import ToolPanel
from scarakit._view.work import Work


class Pendant:
    """The panels that edit a program and its cell, with their undo and saving.

    It reads the arm's pose through `work`, and never moves the arm itself.

    `seek` gets the time at which a chosen step ends. Without `cell`, only the program is edited.
    """

    def __init__(
        self,
        stage: Stage,
        work: Work,
        scene: ArmScene,
        meshes: Meshes,
        folder: Path,
        seek: Callable[[float], None],
        *,
        expand: bool,
        cell: bool = True,
    ):
        self._work, self._scene, self._seek, gui = work, scene, seek, stage.gui
        with gui.add_folder("Teach", expand_by_default=expand):
            self.teacher = Teacher(stage, work, self._go_to_step)
            work.history.add_buttons(stage)
            self._program_saver = Saver(stage, folder, self._program_document())
            with gui.add_folder("The chosen step"):
                self.fields = MoveFields(stage, work, self._go_to_step)
            with gui.add_folder("Pallets", expand_by_default=False):
                PalletPanel(stage, work, scene.base)
        with gui.add_folder("Cell", expand_by_default=False, visible=cell):
            if cell:
                with gui.add_folder("Frames", expand_by_default=False):
                    FramePanel(stage, work, scene.base)
                with gui.add_folder("Tools", expand_by_default=False):
                    ToolPanel(stage, work)
                with gui.add_folder("Obstacles", expand_by_default=False):
                    self.obstacles = ObstaclePanel(stage, work, scene.base, meshes)
            work.history.add_buttons(stage)
            self._cell_saver = Saver(stage, folder, self._cell_document())
        self.keeper = Keeper(stage, folder, [self._cell_saver, self._program_saver], work.restore)
        self._marks = ProgramMarks(stage, scene.base, self.teacher.choose)
        work.listeners.append(self._show)
        self._show()

    def _show(self) -> None:
        self._marks.show(self._work.draft)
        self._scene.show_frames(self._work.cell.cell.frames)

    def _go_to_step(self, index: int) -> None:
        if index in self._marks.end_times:
            self._seek(self._marks.end_times[index])

    def _program_document(self) -> Document:
        work = self._work
        return Document(
            "program",
            lambda keys: "moves" in keys,
            self._program_contents,
            lambda: work.draft.text,
            lambda: work.draft.text,
            "",
            work.opened.program_file,
        )

    def _program_contents(self, path: Path) -> dict[Path, str]:
        draft, cell = self._work.draft, self._work.cell
        if not (draft.steps or draft.pallets or self._work.opened.program_file):
            raise InputError("record a point first")
        if (saved := str(self._cell_saver.saved_work)) != cell.text:
            try:
                draft.for_arm(cell.with_text(saved).cell.arm)
            except InputError as error:
                raise InputError("save the cell first: the program needs its changes") from error
        return {path: draft.text}

    def _cell_document(self) -> Document:
        work = self._work
        return Document(
            "cell",
            is_cell,
            lambda path: {path: work.cell.text_in(path.parent)},
            lambda: work.cell.text,
            lambda: work.cell.text,
            work.cell.robot,
            work.opened.cell_file,
        )
