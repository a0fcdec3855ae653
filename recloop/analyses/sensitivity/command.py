"""`recloop sensitivity` and `recloop.sensitivity`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from recloop.analyses.sensitivity.analysis import Analysis, ranges_table
from recloop.analyses.sensitivity.bench import Evaluator
from recloop.analyses.sensitivity.question import Question
from recloop.analyses.sensitivity.report import print_findings, write_report
from recloop.analyses.sensitivity.reversals import FOLDER, write_reversal
from recloop.analyses.sensitivity.worlds import sample
from recloop.core.parts.settings import Table
from recloop.scenario.design import Design, Source, read_design
from recloop.study.command import in_folder
from recloop.study.folder.claim import claimed
from recloop.study.folder.ledger import Ledger
from recloop.study.folder.saved_scenario import write_scenario
from recloop.study.folder.stored_runs import ResultFolder
from recloop.study.joined_tables import write_csv
from recloop.study.outcomes import claim_for
from recloop.study.plan import Plan
from recloop.study.runner import suitable_jobs
from recloop.study.terminal import console
from recloop.study.workers import check_jobs, workers_for

_COMMAND = "sensitivity"
_STORED_SCENARIOS = ("best.toml", "scenario.toml")


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """A finished sensitivity study. Each table is also a CSV file in the folder."""

    folder: Path
    robustness: pd.DataFrame = field(repr=False)
    """For each arm and metric, the shares of the worlds in which it is higher and lower than the baseline."""
    tipping: pd.DataFrame = field(repr=False)
    """The nearest value of each assumption at which a finding no longer holds."""
    drivers: pd.DataFrame = field(repr=False)
    """The importance of each assumption for each difference."""
    ranks: pd.DataFrame = field(repr=False)
    """How often each arm is highest, and lowest."""
    worlds: pd.DataFrame = field(repr=False)
    """Each arm's outcomes in each sampled world."""
    ranges: pd.DataFrame = field(repr=False)
    """What was varied, and why."""


def sensitivity(
    scenario: Source,
    out: str | Path | None = None,
    *,
    worlds: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    report: bool = True,
    quiet: bool = False,
    **overrides: Any,
) -> Sensitivity:
    """Test a scenario's findings across the plausible ranges of its assumptions.

    The arguments are those of `recloop.run`. Runs that `out` already holds are not repeated, so more `worlds` extend
    an earlier study.
    """
    design = design_of(scenario, overrides, worlds)
    options: Table = {"jobs": jobs, "scheduler": scheduler, "overwrite": overwrite, "report": report, "quiet": quiet}
    return in_folder(out, lambda folder: put_to_the_test(design, folder, **options))


def design_of(scenario: Source, overrides: Table, worlds: int | None) -> Design:
    """A result folder stands for its scenario, and a frontier's for its answer."""
    if isinstance(scenario, str | Path):
        stored = (Path(scenario, name) for name in _STORED_SCENARIOS)
        scenario = next((path for path in stored if path.is_file()), scenario)
    design = read_design(scenario, overrides | ({} if worlds is None else {"sensitivity.worlds": worlds}))
    if isinstance(scenario, str | Path) and Path(scenario).name in _STORED_SCENARIOS:
        return replace(design, name=design.folder.name)
    return design


def put_to_the_test(
    design: Design,
    out: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    report: bool = True,
    quiet: bool = False,
) -> Sensitivity:
    check_jobs(jobs)
    question = Question(design)
    out = out.expanduser()
    plan = question.plan
    folder = ResultFolder(out)
    worlds, points = sample(question, question.options.worlds)
    with claimed(out, _COMMAND, overwrite):
        claim_for(_identity(question, plan), folder, _COMMAND)
        for note in () if quiet else [*plan.notes, *question.notes]:
            console.print(note)
        with workers_for(jobs or suitable_jobs(plan.runs * (3 * len(worlds) + 50)), scheduler) as workers:
            analysis = Analysis(Evaluator(question, folder, workers, quiet), worlds, points)
        _write_results(analysis, out)
        if report:
            write_report(analysis, out)
    if not quiet:
        print_findings(analysis, out if report else None)
    return Sensitivity(out.resolve(), **analysis.tables)


def _identity(question: Question, plan: Plan) -> Table:
    """What makes two studies the same. More worlds, more runs and other thresholds only add to one."""
    ranges = ranges_table(question).drop(columns="why").set_index("assumption")
    return {
        **plan.conditions[0].identity,
        "arms": list(question.design.arms),
        "ranges": {key: row.dropna().to_dict() for key, row in ranges.iterrows()},
    }


def _write_results(analysis: Analysis, out: Path) -> None:
    ledger = Ledger(out)
    outdated = (out / FOLDER, out / "figures", out / "tables", out / "report.html")
    ledger.delete(path for path in ledger.files() if any(map(path.is_relative_to, outdated)))
    for name, table in analysis.tables.items():
        write_csv(table, out / f"{name}.csv")
    write_scenario(Plan(analysis.question.design), out / "scenario.toml")
    for outcome in analysis.outcomes:
        if outcome.reversal:
            write_reversal(analysis.question, outcome.finding, outcome.reversal, out)
