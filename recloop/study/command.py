"""Running a study, from Python or from the command line."""

import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from recloop.core.errors import InputError
from recloop.core.parts.settings import Table
from recloop.scenario.design import Design, Source, read_design
from recloop.study.folder.claim import claimed
from recloop.study.folder.files import write_manifest
from recloop.study.folder.ledger import Ledger
from recloop.study.folder.stored_runs import ResultFolder
from recloop.study.joined_tables import assemble
from recloop.study.plan import Plan, Run, describe
from recloop.study.report import write_report
from recloop.study.results import Results
from recloop.study.runner import execute, suitable_jobs
from recloop.study.terminal import console, progress_bar
from recloop.study.workers import check_jobs, workers_for

T = TypeVar("T")


class SomeRunsFailed(InputError):
    """Its message says where the other runs are, so even a temporary folder has to stay."""


def run(
    scenario: Source = None,
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    report: bool = True,
    quiet: bool = False,
    **overrides: Any,
) -> Results:
    """Run a scenario file, a preset or a dict of the same keys, with `overrides` as for `--set`.

    Runs that `out` already holds are kept and not repeated. Without `out`, the results live in
    a temporary folder for as long as the returned object does.
    """
    design = read_design(scenario, overrides)
    options: Table = {"jobs": jobs, "scheduler": scheduler, "overwrite": overwrite, "report": report, "quiet": quiet}
    return in_folder(out, lambda folder: run_design(design, folder, **options))


def in_folder(out: str | Path | None, work: Callable[[Path], T]) -> T:
    """Do `work` in `out`, or else in a temporary folder that lasts as long as what it returns."""
    if out is not None:
        return work(Path(out).expanduser())
    folder = Path(tempfile.mkdtemp(prefix="recloop-"))
    try:
        results = work(folder)
    except BaseException as error:
        if not isinstance(error, SomeRunsFailed):
            shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(results, shutil.rmtree, folder, ignore_errors=True)
    return results


def run_design(
    design: Design,
    out: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    report: bool = True,
    quiet: bool = False,
    notes: bool = True,
) -> Results:
    """If any run fails, the others are still finished and written before the error is raised."""
    check_jobs(jobs)
    plan = Plan(design)
    folder = ResultFolder(out)
    with claimed(out, "run", overwrite):
        todo = folder.missing(plan.runs)
        if notes and not quiet:
            _print_notes(plan, len(plan.runs) - len(todo), folder)
        failures = _run_all(todo, folder, jobs, scheduler, quiet) if todo else []
        if todo and (out / "metrics.parquet").exists():
            _drop_what_is_outdated(out)
        if finished := len(plan.runs) - len(failures):
            assemble(folder, plan, failures)
            results = Results(out)
            if report:
                write_report(results)
    if not finished and len({failure["cause"] for failure in failures}) == 1:
        raise InputError(f"{design.origin}: {failures[0]['cause']}")
    if failures:
        first = failures[0]
        others = f" ({len(failures) - 1} more failed)" * (len(failures) > 1)
        name = f"the run ({describe(first)}) failed: "
        message = f"{design.origin}: {name}{first['cause']}{others}"
        raise (
            SomeRunsFailed(f"{message}; the {finished} that finished are in {out}") if finished else InputError(message)
        )
    return results


def _drop_what_is_outdated(out: Path) -> None:
    """The joined tables and the report no longer match the runs. The scenario stays: it may be the one being run."""
    write_manifest(out, "run", {})
    ledger = Ledger(out)
    made_from_runs = (path for path in ledger.files() if not path.is_relative_to(out / "runs"))
    ledger.delete(path for path in made_from_runs if path.suffix not in (".json", ".toml", ".graphml"))


def _print_notes(plan: Plan, kept: int, folder: ResultFolder) -> None:
    for note in plan.notes:
        console.print(note)
    if kept:
        console.print(f"{folder.path}: {kept} of {len(plan.runs)} runs are already there")
    if damaged := folder.damaged:
        others = f", and so are {len(damaged) - 1} more" * (len(damaged) > 1)
        console.print(f"{folder.path}: the run ({describe(damaged[0].name)}) is damaged and is run again{others}")


def _run_all(
    runs: list[Run], folder: ResultFolder, jobs: int | None, scheduler: str | None, quiet: bool
) -> list[Table]:
    causes = {}
    label = f"{len(runs)} runs" if len(runs) > 1 else "Running"
    with (
        workers_for(min(jobs or suitable_jobs(runs), len(runs)), scheduler) as workers,
        progress_bar(label, len(runs), quiet) as advance,
    ):
        for run, output in execute(runs, workers, advance):
            if isinstance(output, str):
                causes[run.key] = output
            else:
                folder.save(run, output)
            del output  # the next run needs the memory
    return [run.name | {"cause": causes[run.key]} for run in runs if run.key in causes]
