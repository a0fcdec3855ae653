"""What a search tells its reader, on a page and on the terminal."""

from pathlib import Path

import pandas as pd

from recloop.analyses.frontier.answer import answer, doubts, drawbacks, question, setting_words, words_for
from recloop.analyses.frontier.figures import draw_changes, draw_front
from recloop.analyses.frontier.pareto_front import BASELINE_ROW, NEGLIGIBLE, ParetoFront
from recloop.model.outline import outline_of
from recloop.study.own_parts import own_parts
from recloop.study.plan import Plan
from recloop.study.report.assumptions import assumptions
from recloop.study.report.caveats import caveat_lines
from recloop.study.report.checked_assumptions import what_was_checked
from recloop.study.report.first_screen import first_lines, first_screen
from recloop.study.report.formatting import listed, with_margin, without_folders
from recloop.study.report.held_out import HeldOutChecks
from recloop.study.report.labels import arm_words, capitalised, key_words, metric_words, part_words
from recloop.study.report.page import Bullets, Details, Grid, Heading, Paragraph, write_page
from recloop.study.report.pictures import picture
from recloop.study.terminal import print_summary, text_table


def write_report(front: ParetoFront, plan: Plan, out: Path) -> None:
    """`plan` holds the baseline and the answer."""
    design = front.problem.design
    held_out = HeldOutChecks.of_plan(plan)
    changes = "Each remedy at its best within the budget (dashed), with 95% intervals. A hollow dot may be chance."
    points = "Solid points are means on fresh seeds, with 95% intervals. Faint ones are the trials of the search."
    ranked = "Means ± their 95% margins. best.toml runs the first row."
    missing = [remedy.name for remedy in front.problem.remedies if remedy.name not in set(front.ranking["remedy"])]
    changes += f" No setting was within the budget for {listed(missing)}." * bool(missing)
    blocks = first_screen(
        question(front),
        answer(front),
        picture(draw_changes(front), out, "changes", changes),
        _glossary(front),
        [*held_out.warnings(), *caveat_lines(design.caveats), *doubts(front)],
    )
    blocks += [
        *(Paragraph(line, "note") for line in _checked(front)),
        *held_out.blocks(),
        Heading("Each remedy at its best within the budget"),
        Grid(_ranking(front), ranked, "remedies"),
        Details("Other metrics", [Grid(_other_metrics(front), "Changes from the baseline, ± their 95% margins.")]),
        Heading("What other budgets would buy"),
        picture(draw_front(front), out, "frontier", points),
        Grid(_levels(front, front.table), "The front: no other point has a better mean in both.", "front"),
        Heading("Details"),
        Details("Method", [Bullets(_method(front, plan))]),
        Details("Assumptions", [Bullets(_assumptions(front, plan))]),
    ]
    if front.failures:
        causes = [without_folders(f"{label}: {cause}") for label, cause in front.failures.items()]
        blocks.append(Details("Failed settings", [Bullets(causes)]))
    write_page(out / "report.html", design.title or f"Remedies: {design.name}", blocks)


def print_front(front: ParetoFront, plan: Plan, out: Path) -> None:
    held_out = HeldOutChecks.of_plan(plan)
    warnings = [*held_out.warnings(), *caveat_lines(front.problem.design.caveats), *doubts(front)]
    rows = _levels(front, front.ranking)
    table = text_table(rows.columns, rows.itertuples(index=False))
    opening = first_lines(question(front), answer(front), warnings)
    checks = [*held_out.lines(), *_checked(front)]
    print_summary([*opening, table, "", *checks, f"The scenario of the first row: {out / 'best.toml'}"], out)


def _checked(front: ParetoFront) -> list[str]:
    return [what_was_checked(vars(assumption)) for assumption in front.winners_at_ends]


def _glossary(front: ParetoFront) -> dict[str, str]:
    problem = front.problem
    points = [problem.baseline, *(remedy.ends[0] for remedy in problem.remedies)]
    (baseline, *remedied) = scenarios = [problem.design.scenario(point.table) for point in points]
    own = own_parts(scenarios)
    unchanged = baseline.as_table()
    lines = {problem.baseline.remedy: f"No remedy. {part_words('recommender', unchanged['recommender'], own)}"}
    for point, scenario in zip(points[1:], remedied, strict=True):
        arms = {problem.baseline.remedy: unchanged, point.remedy: scenario.as_table()}
        line = arm_words(arms, ignore=point.settings, own=own)[point.remedy]
        searched = listed([key_words(key, [arms[point.remedy]]) for key in point.settings])
        lines[point.remedy] = line + f" The search varies its {searched}." * bool(searched)
    for goal in problem.goals.values():
        lines[words_for(front, goal).title] = front.metrics[goal.metric]["description"]
    return lines


def _levels(front: ParetoFront, rows: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({"Remedy": rows["remedy"], "Setting": [setting_words(front.points[n]) for n in rows.index]})
    for column, goal in front.problem.goals.items():
        table[capitalised(words_for(front, goal).name)] = list(map(with_margin, rows[column], rows[f"{column}_high"]))
    return table


def _gap_text(front: ParetoFront, metric: str, row: int, other: int) -> str:
    gap = front.gap(metric, row, other)
    return "" if row == other else with_margin(gap["mean"], gap["high"], signed=True)


def _ranking(front: ParetoFront) -> pd.DataFrame:
    rows = front.ranking
    harm = front.problem.harm
    table = _levels(front, rows)
    table[f"{capitalised(words_for(front, harm).name)} against {front.best.remedy}"] = [
        _gap_text(front, harm.metric, row, rows.index[0]) + ", a tie" * bool(rows["tied"][row] and row != rows.index[0])
        for row in rows.index
    ]
    found = [capitalised(listed(drawbacks(front, row))) for row in rows.index]
    return table.assign(Drawbacks=found) if any(found) else table


def _other_metrics(front: ParetoFront) -> pd.DataFrame:
    goals = {goal.metric for goal in front.problem.goals.values()}
    remedies = front.ranking["remedy"].drop(BASELINE_ROW)
    rows = [
        [metric_words(metric, about).title, *(_gap_text(front, metric, row, BASELINE_ROW) for row in remedies.index)]
        for metric, about in front.metrics.items()
        if metric not in goals
    ]
    return pd.DataFrame(rows, columns=["Metric", *remedies])


def _method(front: ParetoFront, plan: Plan) -> list[str]:
    problem = front.problem
    baseline = plan.conditions[0]
    return [
        f"The baseline has {len(baseline.inputs.ids):,} users and {baseline.scenario.steps:,} steps.",
        *(f"{words_for(front, goal).title}: {front.metrics[goal.metric]['over']}." for goal in problem.goals.values()),
        f"{len(front.trials) - 1} settings were searched (trials.csv). Then {len(front.fresh) - 1} of them and the "
        f"baseline were run {problem.settings.fresh_replications} times on a seed that the search never saw "
        "(remeasured.csv). Every number on this page is from those runs, and every difference is paired.",
        "A remedy ties with the least harmful one if the 95% interval of their difference includes 0, or if it "
        f"achieves {1 - NEGLIGIBLE:.0%} of that one's improvement. Of those, best.toml has the fewest drawbacks.",
    ]


def _assumptions(front: ParetoFront, plan: Plan) -> list[str]:
    baseline = plan.conditions[0]
    opinions = outline_of(baseline.scenario, baseline.inputs).has("opinions")
    own = own_parts(condition.scenario for condition in plan.conditions)
    return assumptions([condition.identity for condition in plan.conditions], set(front.metrics), opinions, own)
