"""What a sensitivity study tells its reader, on a page and on the terminal."""

from pathlib import Path

import pandas as pd

from recloop.analyses.sensitivity import sentences
from recloop.analyses.sensitivity.analysis import Analysis, TestedFinding
from recloop.analyses.sensitivity.figures import MOST_ARMS_DRAWN, draw_drivers, draw_shares
from recloop.analyses.sensitivity.replications import world_replications
from recloop.analyses.sensitivity.sentences import value_text
from recloop.analyses.sensitivity.tipping import RUNGS, STOPS
from recloop.analyses.sensitivity.worlds import OWN_WORLD, labelled
from recloop.data.files import counted
from recloop.study.report.caveats import caveat_blocks, caveat_lines
from recloop.study.report.depletion_warning import run_dry
from recloop.study.report.emptied import emptied
from recloop.study.report.formatting import cell_text, listed, without_folders
from recloop.study.report.labels import arm_words, capitalised, metric_words
from recloop.study.report.page import Block, Bullets, Details, Grid, Heading, Paragraph, Strong, Text, plain, write_page
from recloop.study.report.pictures import picture
from recloop.study.search_space import Numbers
from recloop.study.terminal import print_summary

_MOST_UNFOLDED = 25


def write_report(analysis: Analysis, out: Path) -> None:
    problem = analysis.problem
    (first, *others) = analysis.traced.values()
    caption = "In what share of the worlds each arm is clearly lower or higher. Grey is neither, undefined or failed."
    blocks: list[Block] = [
        *caveat_blocks(problem.design.caveats),
        *(Paragraph(_headline(analysis, tested), "lead") for tested in first),
        Paragraph(f"{_overview(analysis)} {sentences.NOT_PROBABILITIES}", "note"),
        *_failures(analysis),
        *_shortages(analysis),
        picture(draw_shares(analysis), out, "shares", caption),
    ]
    for number, findings in enumerate([first, *others], 1):
        blocks += _section(analysis, findings, out, number)
    arms = arm_words({arm: scenario.as_table() for arm, scenario in problem.scenarios.items()})
    blocks += [
        Heading("Every metric"),
        Details("Shares and verdicts", [_verdicts(analysis)]),
        Heading("What was varied"),
        _ranges(analysis),
        Heading("What was not varied"),
        _not_varied(analysis),
        *(Paragraph(note, "note") for note in problem.notes),
        Details("The arms", [Bullets([[Strong(arm), f": {words}"] for arm, words in arms.items()])]),
        Heading("Method"),
        Bullets(_method(analysis)),
    ]
    write_page(out / "report.html", f"Does it hold? {problem.design.title or problem.design.name}", blocks)


def print_findings(analysis: Analysis, report_folder: Path | None) -> None:
    lines = caveat_lines(analysis.problem.design.caveats)
    for number, (metric, findings) in enumerate(analysis.traced.items()):
        in_full = number == 0 or metric in analysis.problem.settings.budget
        lines += [plain(_headline(analysis, own)) if in_full else sentences.claim(analysis, own) for own in findings]
        lines.append("")
    lines.append("These are shares of the stated ranges, not probabilities.")
    lines += [plain(block.text) for block in _failures(analysis) + _shortages(analysis) if isinstance(block, Paragraph)]
    print_summary(lines, report_folder)


def _headline(analysis: Analysis, tested: TestedFinding) -> Text:
    return [Strong(sentences.claim(analysis, tested)), " " + without_folders(sentences.exceptions(analysis, tested))]


def _overview(analysis: Analysis) -> str:
    return (
        f"A world is the scenario with other values for its {counted(len(analysis.problem.assumptions), 'assumption')}"
        " about people and their surroundings, each within a plausible range."
    )


def _failures(analysis: Analysis) -> list[Block]:
    sampled = [f"World {number}, arm {cause}" for number, cause in analysis.sample.failures.items()]
    alone = [
        f"With {key} = {value_text(value)}, arm {cause}"
        for world, cause in analysis.failed_changes.items()
        for key, value in labelled(analysis.problem, world).items()
    ]
    warnings = []
    if sampled:
        counts = f"{len(sampled):,} of the {len(analysis.sample.worlds):,} worlds"
        warnings.append(f"{counts} failed. {sampled[0]}")
    if alone:
        warnings.append(
            f"{counted(len(alone), 'change')} of one assumption failed, and may hide a tipping point. {alone[0]}"
        )
    blocks: list[Block] = [Paragraph(without_folders(warning), "warning") for warning in warnings]
    causes = [without_folders(cause) for cause in sampled + alone]
    return [*blocks, Details("Every failure", [Bullets(causes)])] if causes else []


def _shortages(analysis: Analysis) -> list[Block]:
    """The full warnings for the scenario's own world, and a count for the sampled ones."""
    warnings = [*emptied(analysis.runs.empty_since(OWN_WORLD)), *run_dry(analysis.runs.used_up(OWN_WORLD))]
    blocks: list[Block] = [Paragraph(warning, "warning") for warning in warnings]
    worlds = analysis.sample.worlds
    if empty := sum(bool(emptied(analysis.runs.empty_since(world))) for world in worlds):
        note = f"In {empty:,} of the {len(worlds):,} worlds, some run ended with no users, items or creators."
        blocks.append(Paragraph(note, "warning"))
    if dry := sum(bool(run_dry(analysis.runs.used_up(world))) for world in worlds):
        note = f"In {dry:,} of the {len(worlds):,} worlds, some arm's users used up much of what they would like."
        blocks.append(Paragraph(note, "note"))
    return blocks


def _section(analysis: Analysis, findings: list[TestedFinding], out: Path, number: int) -> list[Block]:
    metric = findings[0].finding.metric
    about = analysis.metrics[metric]
    words = metric_words(metric, about)
    stated = analysis.problem.settings.matters.get(metric)
    matters = "2% of its size in that world" if stated is None else cell_text(stated)
    taken = "over the whole run" if words.running_total or about["over"] != "last step" else "at the end of the run"
    blocks: list[Block] = [
        Heading(words.title),
        Paragraph(
            f"{capitalised(words.name)} is taken {taken}.{f' It is {words.scale}.' * bool(words.scale)} "
            f"A difference matters above {matters}.",
            "note",
        ),
    ]
    for tested in findings:
        details = sentences.in_own_world(tested), sentences.what_decides(analysis, tested)
        reversal = sentences.nearest_reversal(analysis, tested)
        blocks += [
            Paragraph([Strong(sentences.claim(analysis, tested))] if number == 1 else _headline(analysis, tested)),
            Bullets([*map(without_folders, details), *filter(None, [reversal])]),
        ]
    caption = (
        f"The difference in {words.name} from {analysis.problem.baseline}. Each dot is a world, with every assumption "
        "varied. Black changes only this assumption, from the scenario's own world (the ring)."
    )
    caption += f" Only the first {MOST_ARMS_DRAWN} arms are drawn." * (len(findings) > MOST_ARMS_DRAWN)
    ranks = analysis.tables["ranks"].query("metric == @metric")
    firsts = {f"{end} in": ranks[f"share_{end.lower()}"].map("{:.0%}".format) for end in ("Highest", "Lowest")}
    return [
        *blocks,
        *_tipping_points(findings),
        picture(draw_drivers(analysis, findings), out, f"drivers-{number}", caption),
        Grid(
            pd.DataFrame({"Arm": ranks["arm"], **firsts}),
            f"How often each arm ranks first in {words.name}. Ties are shared.",
        ),
    ]


def _tipping_points(findings: list[TestedFinding]) -> list[Block]:
    rows = [
        (
            f"{tested.finding.arm}: {tip.assumption.name}",
            *(without_folders(value_text(tip.assumption.label(at))) for at in (tip.assumption.own or 0, tip.position)),
            {"neither": "fades", "unclear": "is lost in noise"}.get(tip.becomes, "reverses"),
        )
        for tested in findings
        for tip in tested.tips
    ]
    table = pd.DataFrame(rows, columns=["Arm and assumption", "Own world", "Tips at", "There it"])
    grid = Grid(table, "The nearest value at which each finding no longer holds, with all else unchanged.")
    return [Details(f"{len(rows)} tipping points", [grid])] if len(rows) > _MOST_UNFOLDED else [grid] * bool(rows)


def _verdicts(analysis: Analysis) -> Grid:
    rows = analysis.tables["robustness"]
    table = pd.DataFrame({"Finding": rows["arm"] + ", " + rows["metric"], "Own world": rows["finding"]})
    for direction in ("higher", "lower"):
        shares = rows[[f"share_{direction}{end}" for end in ("", "_low", "_high")]].to_numpy()
        table[direction.title()] = [f"{share:.0%} ({low:.0%} to {high:.0%})" for share, low, high in shares]
    table = table.assign(Verdict=rows["verdict"], Noise=rows["noise"])
    return Grid(table, "Shares of the worlds, with 95% intervals for a sample of this size.", "robustness")


def _ranges(analysis: Analysis) -> Grid:
    rows = []
    for key, assumption in analysis.problem.assumptions.items():
        axis = assumption.axis
        if isinstance(axis, Numbers):
            span = f"{value_text(axis.at(0))} to {value_text(axis.at(1))}{', log scale' * axis.log}"
        else:
            span = listed([value_text(assumption.label(choice)) for choice in range(axis.count)], most=20)
        own = "only in other worlds" if assumption.own is None else value_text(assumption.label(assumption.own))
        name = [Strong(capitalised(assumption.name)), f" ({key})"]
        rows.append((name, without_folders(own), without_folders(span), without_folders(assumption.why)))
    return Grid(pd.DataFrame(rows, columns=["Assumption", "Own world", "Range", "Why"]), name="ranges")


def _not_varied(analysis: Analysis) -> Grid:
    keys_by_reason = {"they are choices, not assumptions": ["The platform's settings"]}
    for key, reason in analysis.problem.held.items():
        keys_by_reason.setdefault(reason, []).append(key)
    rows = [(", ".join(keys), capitalised(reason)) for reason, keys in keys_by_reason.items()]
    return Grid(pd.DataFrame(rows, columns=["Setting", "Why"]))


def _method(analysis: Analysis) -> list[str]:
    settings = analysis.problem.settings
    worlds = len(analysis.sample.worlds)
    runs = len(world_replications(settings, 0))
    return [
        f"Tipping points: each assumption was moved alone to {RUNGS} values across its range, or to each other choice. "
        f"Where a finding fell below what matters, bisection found the place to 1/{STOPS - 1} of the range, and "
        f"{settings.fresh_replications} runs on fresh seeds confirmed it. A narrow dip between two of those values "
        "would be missed. They are in tipping.csv.",
        f"Shares: {worlds:,} worlds were spread evenly over all the ranges by a Sobol sequence. In each, every arm met "
        f"the same people and the same random draws, in {runs} runs, which gave it a moderated "
        "t-interval of its own. They are in robustness.csv, ranks.csv and worlds.csv.",
        "Importance: extremely randomised trees were fitted to each difference. The importances sum to 1, and "
        "include interactions. The dummy is an assumption that nothing uses. They are in drivers.csv.",
        "Only the listed assumptions were varied. No range covers what the model leaves out.",
    ]
