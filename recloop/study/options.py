"""How a command does its runs. None of this changes a result."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from recloop.core.errors import InputError
from recloop.study.plan import Run
from recloop.study.runner import suitable_jobs
from recloop.study.terminal import console
from recloop.study.workers import Workers, workers_for


@dataclass(frozen=True)
class RunOptions:
    """The options of `recloop.run`, which describes them."""

    jobs: int | None = None
    scheduler: str | None = None
    overwrite: bool = False
    report: bool = True
    quiet: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs: should be 1 or more, not {self.jobs}")

    def workers(self, runs: list[Run]) -> AbstractContextManager[Workers]:
        """Workers for about as much work as these runs."""
        return workers_for(min(self.jobs or suitable_jobs(runs), len(runs)), self.scheduler)

    def print_notes(self, notes: Iterable[str]) -> None:
        if not self.quiet:
            for note in notes:
                console.print(note)
