"""For analyses that choose their runs as they go, and keep only each run's outcomes."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from recloop.core.parts.settings import Table
from recloop.study.folder.claim import refuse_if_different
from recloop.study.folder.stored_runs import ResultFolder
from recloop.study.options import RunOptions
from recloop.study.plan import Run, describe
from recloop.study.runner import Advance, execute
from recloop.study.terminal import progress_bar
from recloop.study.workers import Workers

Key = TypeVar("Key", bound=Hashable)
"""The analysis's own name for a condition."""

Check = Callable[[dict[str, float]], str | None]
"""Given a run's outcomes: why they cannot be used, or None if they can."""


class Evaluation(NamedTuple):
    """What is kept of a run's `Output`."""

    outcomes: dict[str, float]
    used_up: float | None
    empty_since: dict[str, int]


class Evaluator(Generic[Key]):
    """Does runs and stores them in a claimed folder. A stored run is not repeated, so a stopped analysis resumes."""

    def __init__(self, folder: Path, workers: Workers, options: RunOptions) -> None:
        self._folder = ResultFolder(folder)
        self._workers = workers
        self._quiet = options.quiet
        self._advance: Advance = lambda runs: None
        self.metrics: dict[str, Table] = {}
        """What each outcome is."""
        self.failures: dict[Key, str] = {}
        """The first cause, for each condition of which a run failed."""

    @contextmanager
    def progress(self, label: str, runs: int) -> Iterator[None]:
        """One progress bar for all that is evaluated in this block."""
        with progress_bar(label, runs, self._quiet or not runs) as self._advance:
            yield

    def evaluate(
        self, runs: Sequence[tuple[Key, Run]], check: Check = lambda outcomes: None
    ) -> dict[Key, dict[int, Evaluation]]:
        """The runs that succeed, by key and replication. One that `check` faults has failed, and is not stored."""
        missing = [run for _, run in runs if not self._is_stored(run)]
        self._advance(len(runs) - len(missing))
        causes = self._run_and_store(missing, check)
        evaluations: dict[Key, dict[int, Evaluation]] = {key: {} for key, _ in runs}
        for key, run in runs:  # in the order asked for, whichever worker finished first
            if record := self._folder.record_of(run):
                self.metrics |= record["metrics"]
                evaluation = Evaluation(record["outcomes"], record.get("used_up"), record.get("empty_since", {}))
                evaluations[key][run.replication] = evaluation
            else:
                self.failures.setdefault(key, causes[run.key])
        return evaluations

    def _is_stored(self, run: Run) -> bool:
        if record := self._folder.record_of(run):
            what = f"run ({describe(run.name)})"
            refuse_if_different(self._folder.path, what, record["identity"], run.condition.identity)
        return record is not None

    def _run_and_store(self, runs: list[Run], check: Check) -> dict[str, str]:
        """Returns the cause of each failure, by the run's key."""
        causes = {}
        for run, output in execute(runs, self._workers, self._advance):
            if isinstance(output, str):
                causes[run.key] = output
            elif fault := check(output.outcomes):
                empty = [f", with no {name} left from step {step:,}" for name, step in output.empty_since.items()]
                causes[run.key] = fault + "".join(empty[:1])
            else:
                self._folder.save(run, replace(output, tables={}))
        return causes
