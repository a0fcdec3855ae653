"""`recloop frontier`: search, measure again on fresh seeds, and write the answer."""

from dataclasses import replace
from pathlib import Path

from recloop.analyses.frontier.bench import Bench
from recloop.analyses.frontier.front import Front, shortlisted, table_of
from recloop.analyses.frontier.question import Question
from recloop.analyses.frontier.report import print_front, write_report
from recloop.analyses.frontier.search import search
from recloop.scenario.design import Design
from recloop.study.folder.claim import claimed
from recloop.study.folder.saved_scenario import write_scenario
from recloop.study.folder.stored_runs import ResultFolder
from recloop.study.joined_tables import write_csv
from recloop.study.outcomes import claim_for
from recloop.study.plan import Plan
from recloop.study.runner import suitable_jobs
from recloop.study.terminal import console, progress_bar
from recloop.study.workers import check_jobs, workers_for


def find_frontier(
    design: Design,
    out: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> Front:
    """Search the remedies of `design.frontier`. Runs that `out` already holds are not repeated."""
    check_jobs(jobs)
    question = Question(design)
    folder = ResultFolder(out)
    settings = question.settings
    # Both ends of each remedy, so that every file is read and checked before the folder is touched.
    samples = [question.baseline, *(point for remedy in question.remedies for point in remedy.ends)]
    plan = Plan(question.study_of({point.label: point for point in samples}, fresh=False))
    identity = {**plan.conditions[0].identity, "replications": design.replications, "frontier": settings.as_table()}
    searching = design.replications * (1 + sum(settings.trials if remedy.space else 1 for remedy in question.remedies))

    with claimed(out, "frontier", overwrite):
        claim_for(identity, folder, "frontier")
        for note in () if quiet else plan.notes:
            console.print(note)
        with workers_for(jobs or suitable_jobs(plan.runs * settings.trials), scheduler) as workers:
            bench = Bench(question, folder, workers)
            with progress_bar("Searching", searching, quiet) as bench.advance:
                searched = search(question, bench)
            points = shortlisted(question, searched)
            with progress_bar("Fresh seeds", len(points) * settings.fresh_replications, quiet) as bench.advance:
                fresh = bench.measure(points, fresh=True)
        trials = table_of(question, searched)
        front = Front(question, trials, fresh, bench.metrics, bench.failures, bench.used_up, bench.empty_since)
        write_csv(front.trials, out / "trials.csv")
        write_csv(front.fresh, out / "remeasured.csv")
        write_csv(front.table.drop(columns="on_front"), out / "frontier.csv")
        write_report(front, _write_best(front, out), out)
    if not quiet:
        print_front(front, out)
    return front


def _write_best(front: Front, out: Path) -> Plan:
    """The answer beside the baseline, as a study that gives the reported numbers again."""
    arms = {point.remedy: point for point in (front.question.baseline, front.best)}
    study = front.question.study_of(arms, fresh=True)
    settings = front.question.settings
    benefit = settings.benefit
    harm = settings.harm
    # So that `recloop sensitivity` tests the answer on the terms of its question.
    goals = {"metrics": [harm.metric, benefit.metric], "budget": {benefit.metric: -benefit.sign * settings.max_loss}}
    plan = Plan(replace(study, title=f"The answer: {front.best.label}", sensitivity=goals | study.sensitivity))
    heading = "# The answer of `recloop frontier`, on its fresh seeds. Change the seed to check it once more.\n"
    write_scenario(plan, out / "best.toml", heading)
    return plan
