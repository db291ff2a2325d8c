"""Progress bars, for a terminal."""

import threading

import rich.console
import rich.progress

from isotok.cli.printing import printable
from isotok.cli.progress import Lines, Stage


class Bars(Lines):
    """A bar for each stage that lasts long enough to be seen."""

    period = 0.2

    def __init__(self) -> None:
        self._tasks: dict[Stage, rich.progress.TaskID] = {}
        self._lock = threading.Lock()
        self._display = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.TextColumn("{task.fields[so_far]}", markup=False),
            console=rich.console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )

    def show(self, stage: Stage) -> None:
        with self._lock:
            if stage not in self._tasks:
                name = printable(stage.name)
                self._tasks[stage] = self._display.add_task(name, total=stage.total, so_far="")
                self._display.start()
            task = self._tasks[stage]
            self._display.update(task, completed=stage.done, so_far=stage.so_far(), refresh=True)

    def hide(self, stage: Stage) -> None:
        with self._lock:
            if stage in self._tasks:
                self._display.remove_task(self._tasks.pop(stage))
                if not self._tasks:
                    self._display.stop()
