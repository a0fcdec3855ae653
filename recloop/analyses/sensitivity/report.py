"""What a sensitivity study tells its reader, on a page and on the terminal."""

from pathlib import Path

from recloop.analyses.sensitivity import tables
from recloop.analyses.sensitivity.analysis import Analysis, TestedFinding
from recloop.analyses.sensitivity.answer import answer, question, value_text
from recloop.analyses.sensitivity.figures import deciding, draw_counts, draw_drivers
from recloop.analyses.sensitivity.replications import world_replications
from recloop.analyses.sensitivity.tipping import RUNGS
from recloop.analyses.sensitivity.worlds import OWN_WORLD, labelled
from recloop.data.files import counted
from recloop.study.own_parts import own_parts
from recloop.study.report.caveats import caveat_lines
from recloop.study.report.depletion_warning import run_dry
from recloop.study.report.emptied import emptied
from recloop.study.report.first_screen import first_lines, first_screen, glossary_block
from recloop.study.report.formatting import cell_text, without_folders
from recloop.study.report.held_out import HeldOutChecks
from recloop.study.report.labels import arm_words, classes_at, metric_words, part_words
from recloop.study.report.page import Block, Bullets, Details, Grid, Heading, Paragraph, write_page
from recloop.study.report.pictures import picture
from recloop.study.terminal import print_summary, text_table

_MOST_UNFOLDED = 12
_COUNTS = "Counts of worlds, with 95% intervals. They are not probabilities: other ranges would give other counts."
_VERDICTS = (
    f"{_COUNTS} “Lost in noise” would matter if it were real; more sensitivity.replications would tell. “Own world” is "
    "the difference in the scenario as it was written, ± its 95% margin."
)


def write_report(analysis: Analysis, out: Path) -> None:
    problem = analysis.problem
    settings = {arm: scenario.as_table() for arm, scenario in problem.scenarios.items()}
    held_out = HeldOutChecks.of_plan(problem.plan)
    blocks = first_screen(
        question(analysis),
        answer(analysis),
        picture(draw_counts(analysis), out, "shares", _COUNTS),
        arm_words(settings, own=own_parts(problem.scenarios.values())),
        [*held_out.warnings(), *caveat_lines(problem.design.caveats)],
    )
    blocks += [Paragraph(warning, "warning") for warning in _warnings(analysis)]
    blocks += held_out.blocks()
    blocks += [Heading("Verdicts"), Grid(tables.verdicts(analysis, analysis.traced_findings), _VERDICTS)]
    if rules := _rules(analysis):
        blocks += [Heading("The rules that were tried"), glossary_block(rules)]
    for number, findings in enumerate(analysis.traced.values(), 1):
        blocks += _section(analysis, findings, out, number)
    blocks += [
        Heading("Details"),
        Details("Every metric", [Grid(tables.verdicts(analysis, analysis.findings), _VERDICTS, "robustness")]),
        Details("What was varied", [Grid(tables.ranges(analysis), name="ranges")]),
        Details("What was not varied", [Grid(tables.not_varied(analysis))]),
        Details("Method", [Bullets([*problem.notes, *_method(analysis)])]),
    ]
    if causes := _failures(analysis):
        blocks.append(Details("Every failure", [Bullets(causes)]))
    write_page(out / "report.html", f"Sensitivity: {problem.design.title or problem.design.name}", blocks)


def print_findings(analysis: Analysis, report_folder: Path | None) -> None:
    held_out = HeldOutChecks.of_plan(analysis.problem.plan)
    warnings = [*held_out.warnings(), *caveat_lines(analysis.problem.design.caveats)]
    opening = first_lines(question(analysis), answer(analysis), warnings)
    verdicts = tables.verdicts(analysis, analysis.traced_findings)
    verdicts = verdicts.drop(columns="Own world")
    table = text_table(verdicts.columns, verdicts.itertuples(index=False))
    print_summary([*opening, table, "", _COUNTS, *held_out.lines(), *_warnings(analysis)], report_folder)


def _rules(analysis: Analysis) -> dict[str, str]:
    """A plain line for each built-in kind among the choices of an assumption."""
    lines = {}
    for key, assumption in analysis.problem.assumptions.items():
        for choice in assumption.choices:
            table = choice if isinstance(choice, dict) else {"kind": choice}
            part = key.removesuffix(".kind")
            if (kind := str(table.get("kind"))) in classes_at(part):
                lines[f"{kind} ({assumption.name})"] = part_words(part, table)
    return lines


def _failures(analysis: Analysis) -> list[str]:
    sampled = [f"World {number}, arm {cause}" for number, cause in analysis.sample.failures.items()]
    alone = [
        f"With {key} = {value_text(value)}, arm {cause}"
        for world, cause in analysis.failed_changes.items()
        for key, value in labelled(analysis.problem, world).items()
    ]
    return [without_folders(cause) for cause in sampled + alone]


def _warnings(analysis: Analysis) -> list[str]:
    """In full for the scenario's own world, and as counts for the others."""
    runs = analysis.runs
    worlds = analysis.sample.worlds
    warnings = [*emptied(runs.empty_since(OWN_WORLD)), *run_dry(runs.used_up(OWN_WORLD))]
    counts = {
        "a run failed": len(analysis.sample.failures),
        "some run ended with no users, items or creators": sum(bool(emptied(runs.empty_since(w))) for w in worlds),
        "some arm's users used up much of what they would like": sum(bool(run_dry(runs.used_up(w))) for w in worlds),
    }
    warnings += [f"In {count:,} of the {len(worlds):,} worlds, {what}." for what, count in counts.items() if count]
    if changes := len(analysis.failed_changes):
        warnings.append(f"{counted(changes, 'change')} of one assumption failed, and may hide a tipping point.")
    return warnings + [f"The first failure: {cause}" for cause in _failures(analysis)[:1]]


def _section(analysis: Analysis, findings: list[TestedFinding], out: Path, number: int) -> list[Block]:
    metric = findings[0].finding.metric
    about = analysis.metrics[metric]
    blocks: list[Block] = [Heading(metric_words(metric, about).title), Paragraph(about["description"], "note")]
    if pairs := deciding(findings):
        caption = (
            f"The difference from {analysis.problem.baseline}, by the assumptions that most decide its size or tip it. "
            "A dot is a world with every assumption varied. The ring is the scenario's own world and a cross is a "
            "tipping point, each with its 95% interval."
        )
        blocks.append(picture(draw_drivers(analysis, pairs), out, f"drivers-{number}", caption))
    tips = tables.tipping_points(findings)
    if len(tips):
        grid = Grid(tips, "Tipping points: where one assumption, changed alone, ends the own world's finding.")
        blocks.append(Details(f"{len(tips)} tipping points", [grid]) if len(tips) > _MOST_UNFOLDED else grid)
    elif any(tested.finding.sign for tested in findings):
        blocks.append(Paragraph("No assumption, changed alone, was found to end a finding of the own world."))
    reversals = tables.reversals(analysis, findings)
    if len(reversals):
        blocks.append(Grid(reversals, "The nearest world found to reverse the own world's finding, for recloop run."))
    return blocks


def _method(analysis: Analysis) -> list[str]:
    settings = analysis.problem.settings
    stated = "".join(f", or {cell_text(least)} for {metric}" for metric, least in settings.matters.items())
    return [
        f"A difference counts if it is beyond its noise, and above 2% of the metric's size in that world{stated}.",
        "The worlds are spread evenly over all the ranges by a Sobol sequence. In each, every arm met the same people "
        f"and random draws in {len(world_replications(settings, 0))} runs, which gave it a moderated t-interval.",
        "Tipping points are sought for each clear finding of the scenario's own world. Each assumption was moved alone "
        f"to {RUNGS} values, or to each other choice; bisection closed in, and {settings.fresh_replications} runs on "
        "fresh seeds confirmed the place. A narrow dip between two values would be missed.",
        "The assumptions that decide a size are found by extremely randomised trees, which also see interactions.",
        "Only the listed assumptions were varied. No range covers what the model leaves out.",
    ]
