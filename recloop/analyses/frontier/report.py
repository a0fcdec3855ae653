"""What a search tells its reader, on a page and on the terminal."""

from pathlib import Path

import pandas as pd

from recloop.analyses.frontier.figures import draw_front
from recloop.analyses.frontier.pareto_front import BASELINE_ROW, NEGLIGIBLE, ParetoFront
from recloop.analyses.frontier.remedies import in_words
from recloop.analyses.frontier.sentences import answer, doubts, setting_words, ties, words_for
from recloop.metrics.base import Metric
from recloop.metrics.opinion import OpinionMetric
from recloop.scenario.dotted_keys import flatten
from recloop.study.own_parts import own_parts
from recloop.study.plan import Plan
from recloop.study.report.assumptions import assumptions
from recloop.study.report.caveats import caveat_blocks, caveat_lines
from recloop.study.report.formatting import with_margin, without_folders
from recloop.study.report.labels import capitalised, metric_words
from recloop.study.report.page import Block, Bullets, Details, Grid, Heading, Paragraph, write_page
from recloop.study.report.pictures import picture
from recloop.study.terminal import print_summary, text_table


def _readable(front: ParetoFront, rows: pd.DataFrame, *, changes: bool = True) -> pd.DataFrame:
    table = pd.DataFrame({"Remedy": rows["remedy"], "Setting": [setting_words(front.points[n]) for n in rows.index]})
    for column, goal in (("benefit", front.problem.benefit), ("harm", front.problem.harm)):
        name = words_for(front, goal).name
        table[capitalised(name)] = list(map(with_margin, rows[column], rows[f"{column}_high"]))
        if changes:
            ends = zip(rows.index, rows[f"{column}_change"], rows[f"{column}_change_high"], strict=True)
            cells = ["" if row == BASELINE_ROW else with_margin(mean, high, signed=True) for row, mean, high in ends]
            table[f"Change in {name}"] = cells
    return table


def _other_metrics(front: ParetoFront) -> pd.DataFrame:
    goals = (front.problem.benefit.metric, front.problem.harm.metric)
    ranking = front.ranking.set_index("remedy")
    names = [name for name in front.metrics if name not in goals]
    table = ranking[[f"mean_{name}" for name in names]].T
    table.index = pd.Index([metric_words(name, front.metrics[name]).title for name in names], name="Metric")
    return table.reset_index(allow_duplicates=True)


def _method(front: ParetoFront) -> list[str]:
    problem = front.problem
    goals = [(words_for(front, goal), front.metrics[goal.metric]) for goal in (problem.benefit, problem.harm)]
    return [
        *(f"{words.title}, as the {about['over']}: {about['description']}" for words, about in goals),
        f"{len(front.trials) - 1} settings were searched on seed {problem.seed}, with replications = "
        f"{problem.design.replications}. They are in trials.csv.",
        f"{len(front.fresh) - 1} of them and the baseline were run {problem.settings.fresh_replications} more times "
        f"on seed {problem.fresh_seed}, which the search never saw. Every number on this page is from those runs; "
        "they are in remeasured.csv, and the unbeaten ones in frontier.csv.",
        "Intervals are 95% t-intervals over replications. Changes are paired: all settings share their luck.",
        "A remedy ties with the least harmful one if the interval of their difference in harm includes 0, or if it "
        f"achieves at least {1 - NEGLIGIBLE:.0%} of that one's improvement. Of those that tie, the one with "
        "the fewest drawbacks is recommended.",
    ]


def _assumptions(front: ParetoFront, plan: Plan) -> list[str]:
    identities = [condition.identity for condition in plan.conditions]
    baseline = plan.conditions[0]
    settings = baseline.identity["settings"]
    opinions = baseline.scenario.catalogue.kind != "ratings" or any(
        issubclass(Metric.kinds.get(name, Metric), OpinionMetric) for name in front.metrics
    )
    own = own_parts(condition.scenario for condition in plan.conditions)
    users = len(baseline.inputs.ids)
    steps = settings["steps"]
    catalogue = settings["catalogue"]["kind"]
    world = f"{users:,} users, {steps:,} steps and a {catalogue} catalogue"
    recommender = in_words(flatten(settings["recommender"]))
    return [
        f"The baseline has {world}. Its recommender: {recommender}.",
        *assumptions(identities, set(front.metrics), opinions, own),
    ]


def write_report(front: ParetoFront, plan: Plan, out: Path) -> None:
    """`plan` holds the baseline and the answer."""
    benefit, harm = (words_for(front, goal).name for goal in (front.problem.benefit, front.problem.harm))
    missing = [remedy.name for remedy in front.problem.remedies if remedy.name not in set(front.ranking["remedy"])]
    caption = "Solid points are means on fresh seeds, with 95% intervals. Faint ones are the trials of the search."
    blocks: list[Block] = [
        *caveat_blocks(front.problem.design.caveats),
        Paragraph(without_folders(answer(front)), "lead"),
        *(Paragraph(without_folders(tie)) for tie in ties(front)),
        *(Paragraph(without_folders(doubt), "warning") for doubt in doubts(front)),
        picture(draw_front(front), out, "frontier", caption, f"{harm} against {benefit} for each remedy"),
        Heading("Each remedy at its best within the budget"),
        Grid(_readable(front, front.ranking), "The first row is recommended, and best.toml runs it.", "remedies"),
        *([Paragraph(f"No setting within the budget: {', '.join(missing)}.", "note")] if missing else []),
        Grid(_other_metrics(front), "What the same settings do to other metrics."),
        Heading("The front"),
        Grid(_readable(front, front.table), "No other measured point is better in both.", "front"),
        Heading("Method"),
        Bullets(_method(front)),
        Heading("Assumptions"),
        Bullets(_assumptions(front, plan)),
    ]
    if front.failures:
        causes = [without_folders(f"{label}: {cause}") for label, cause in front.failures.items()]
        blocks.append(Details("Failed settings", [Bullets(causes)]))
    design = front.problem.design
    write_page(out / "report.html", design.title or design.name, blocks)


def print_front(front: ParetoFront, out: Path) -> None:
    rows = _readable(front, front.ranking, changes=False)
    table = text_table(rows.columns, rows.itertuples(index=False))
    findings = [answer(front), *ties(front), *doubts(front), f"Its scenario: {out / 'best.toml'}"]
    print_summary([*caveat_lines(front.problem.design.caveats), table, "", *findings], out)
