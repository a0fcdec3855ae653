"""`recloop sensitivity` and `recloop.sensitivity`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from recloop.analyses.sensitivity.analysis import Analysis, ranges_table
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.analyses.sensitivity.report import print_findings, write_report
from recloop.analyses.sensitivity.reversals import FOLDER, write_reversal
from recloop.analyses.sensitivity.world_runs import WorldRuns
from recloop.analyses.sensitivity.worlds import sample
from recloop.core.parts.settings import Table
from recloop.scenario.design import Design, Source, read_design
from recloop.study.command import in_folder
from recloop.study.evaluator import Evaluator
from recloop.study.folder.claim import claimed
from recloop.study.folder.files import write_tables
from recloop.study.folder.ledger import Ledger
from recloop.study.folder.saved_scenario import write_scenario
from recloop.study.options import RunOptions
from recloop.study.plan import Plan

_STORED_SCENARIOS = ("best.toml", "scenario.toml")


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """A finished sensitivity study, as `recloop.sensitivity` returns it. Each table is also a CSV file in the folder.

    A finding is one arm's difference from the baseline in one metric. A world is the scenario with other values for
    its assumptions.

    Attributes:
        folder: The result folder, which also holds report.html.
        robustness: A row per `arm` and `metric`: the `finding` in the scenario's own world, the `share_higher` and
            `share_lower` of the sampled worlds, and a `verdict`.
        tipping: A row per tipping point: the nearest `value` of an `assumption`, changed alone, at which a finding
            no longer holds, and what it `becomes`.
        drivers: A row per finding and `assumption`: its `importance` for the size of the difference.
        ranks: A row per `arm` and `metric`: the `share_highest` and `share_lowest` of the worlds.
        worlds: A row per sampled `world` and `arm`: each assumption's value and each metric's mean.
        ranges: A row per `assumption`: its `own_value`, its `low` and `high` or its `choices`, and `why`.

    Example:
        >>> study = recloop.sensitivity("personalising", worlds=16)
        >>> reversals = study.tipping.query("becomes in ['higher', 'lower']")
    """

    folder: Path
    robustness: pd.DataFrame = field(repr=False)
    tipping: pd.DataFrame = field(repr=False)
    drivers: pd.DataFrame = field(repr=False)
    ranks: pd.DataFrame = field(repr=False)
    worlds: pd.DataFrame = field(repr=False)
    ranges: pd.DataFrame = field(repr=False)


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
    """Test whether a scenario's findings hold across the plausible ranges of its assumptions.

    Each arm is compared with the first: in the scenario's own world, with one assumption changed at a time, and in a
    sample of worlds that vary them all. The ranges come from `Plausible` fields and the `[sensitivity]` table.

    Args:
        scenario: The path of a TOML file, the name of a preset, a dict of the same keys, or the result folder of a
            study or a frontier. If it has one arm, that is compared with a random recommender.
        out: The result folder. Runs that it already holds are not repeated, so more `worlds` extend an earlier study.
            With None, a temporary folder lasts as long as the returned object.
        worlds: How many worlds to sample. By default `sensitivity.worlds`, or else 64.
        jobs: The number of local processes. By default, as many as pay off. Results do not depend on it.
        scheduler: The address of a Dask scheduler, to run on that cluster instead.
        overwrite: Whether to replace the results that `out` holds. Other files there are never touched.
        report: Whether to write report.html and its figures.
        quiet: Whether to hide the notes, the progress bars and the summary.
        **overrides: Settings that replace the scenario's, as for `recloop.run`. A key under `sensitivity` states a
            range: `**{"sensitivity.opinion.gamma": [0.05, 0.3]}`.

    Returns:
        A `Sensitivity`, with the pandas tables `robustness`, `tipping`, `drivers`, `ranks`, `worlds` and `ranges`.

    Raises:
        InputError: If a setting or a range is bad, if `out` holds another study, or if a run fails in the scenario's
            own world. A failure in any other world is counted in the tables.

    Example:
        >>> study = recloop.sensitivity("personalising", worlds=16)
        >>> verdicts = study.robustness[["arm", "metric", "verdict"]]
    """
    design = read_design_to_test(scenario, overrides, worlds)
    options = RunOptions(jobs, scheduler, overwrite, report, quiet)
    return in_folder(out, lambda folder: analyse_sensitivity(design, folder, options))


def read_design_to_test(scenario: Source, overrides: Table, worlds: int | None) -> Design:
    """A result folder stands for its scenario, and a frontier's for its answer."""
    if isinstance(scenario, str | Path):
        stored = (Path(scenario, name) for name in _STORED_SCENARIOS)
        scenario = next((path for path in stored if path.is_file()), scenario)
    design = read_design(scenario, overrides | ({} if worlds is None else {"sensitivity.worlds": worlds}))
    if isinstance(scenario, str | Path) and Path(scenario).name in _STORED_SCENARIOS:
        return replace(design, name=design.folder.name)
    return design


def analyse_sensitivity(design: Design, out: Path, options: RunOptions) -> Sensitivity:
    problem = SensitivityProblem(design)
    worlds, points = sample(problem, problem.settings.worlds)
    with claimed(out, "sensitivity", options.overwrite, _identity(problem)):
        options.print_notes([*problem.plan.notes, *problem.notes])
        with options.workers(problem.plan.runs * (3 * len(worlds) + 50)) as workers:
            analysis = Analysis(WorldRuns(problem, Evaluator(out, workers, options)), worlds, points)
        _write_results(analysis, out)
        if options.report:
            write_report(analysis, out)
    if not options.quiet:
        print_findings(analysis, out if options.report else None)
    return Sensitivity(out.resolve(), **analysis.tables)


def _identity(problem: SensitivityProblem) -> Table:
    """What makes two studies the same. More worlds, more runs and other thresholds only add to one."""
    ranges = ranges_table(problem).drop(columns="why").set_index("assumption")
    return {
        **problem.plan.conditions[0].identity,
        "arms": list(problem.design.arms),
        "ranges": {key: row.dropna().to_dict() for key, row in ranges.iterrows()},
    }


def _write_results(analysis: Analysis, out: Path) -> None:
    ledger = Ledger(out)
    outdated = (out / FOLDER, out / "figures", out / "tables", out / "report.html")
    ledger.delete(path for path in ledger.files() if any(map(path.is_relative_to, outdated)))
    write_tables(out, analysis.tables)
    write_scenario(Plan(analysis.problem.design), out / "scenario.toml")
    for tested in analysis.findings:
        if tested.reversal:
            write_reversal(analysis.problem, tested.finding, tested.reversal, out)
