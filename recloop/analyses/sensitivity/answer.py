"""The question of a sensitivity study, and its answer in at most three sentences."""

from recloop.analyses.sensitivity.analysis import Analysis, TestedFinding
from recloop.analyses.sensitivity.drivers import Bound
from recloop.analyses.sensitivity.findings import DIRECTIONS
from recloop.data.files import counted
from recloop.study.report.formatting import cell_text, listed, without_folders
from recloop.study.report.labels import capitalised, metric_words

_MOST_SENTENCES = 3


def value_text(label: object) -> str:
    """Unlike a measurement, a setting is shown in full."""
    return f"{label:,.8g}".replace("-", "−") if isinstance(label, float) else without_folders(cell_text(label))


def question(analysis: Analysis) -> str:
    problem = analysis.problem
    return (
        f"Do the differences from {problem.baseline} hold in {counted(len(analysis.sample.worlds), 'world')}, "
        f"each with other plausible values for {counted(len(problem.assumptions), 'assumption')}?"
    )


def answer(analysis: Analysis) -> list[str]:
    """A sentence for each arm, or else one for all of them, on as many metrics as fit; then details, if any fit."""
    sentences: list[str] = []
    for findings in analysis.traced.values():
        room = _MOST_SENTENCES - len(sentences)
        if len(findings) <= room:
            sentences += [_counts(analysis, tested) for tested in findings]
        elif room:
            sentences.append(_verdicts(analysis, findings))
    traced = analysis.traced_findings
    sentences += [_budget(analysis, tested) for tested in traced if tested.within_budget is not None]
    sentences += [f"{_metric(analysis, own)} under {own.finding.arm} is {where(own)}." for own in traced if own.region]
    return sentences[:_MOST_SENTENCES]


def _metric(analysis: Analysis, tested: TestedFinding) -> str:
    metric = tested.finding.metric
    return capitalised(metric_words(metric, analysis.metrics[metric]).name)


def _counts(analysis: Analysis, tested: TestedFinding) -> str:
    spread = tested.spread
    metric = _metric(analysis, tested)
    arms = f"under {tested.finding.arm} than under {analysis.problem.baseline}"
    worlds = counted(len(spread.judged), "world")
    if not spread.judged:
        return f"{metric} cannot be judged under {tested.finding.arm} in any world."
    if len(spread.judged) < len(spread.comparisons):
        worlds = f"the {worlds} that can be judged"
    if not spread.directions:
        return f"{metric} is not clearly higher or lower {arms}, over {worlds}."
    usual, *opposite = spread.directions
    exception = "".join(f", and {DIRECTIONS[sign]} in {spread.count(sign):,}" for sign in opposite)
    return f"{metric} is {DIRECTIONS[usual]} {arms} in {spread.count(usual):,} of {worlds}{exception}."


def _verdicts(analysis: Analysis, findings: list[TestedFinding]) -> str:
    arms: dict[str, list[str]] = {}
    for tested in findings:
        arms.setdefault(tested.spread.verdict.replace("depends", "either way"), []).append(tested.finding.arm)
    verdicts = "; ".join(f"{verdict} under {listed(names, most=4)}" for verdict, names in arms.items())
    return f"{_metric(analysis, findings[0])}, against {analysis.problem.baseline}: {verdicts}."


def _budget(analysis: Analysis, tested: TestedFinding) -> str:
    kept = f"{tested.within_budget:,} of {len(tested.spread.judged):,}"
    budget = budget_text(analysis, tested.finding.metric)
    return f"{_metric(analysis, tested)} under {tested.finding.arm} keeps to its budget, {budget}, in {kept}."


def budget_text(analysis: Analysis, metric: str) -> str:
    limit = analysis.problem.settings.budget[metric]
    return f"a {'rise' if limit > 0 else 'fall'} of at most {100 * abs(limit):g}%"


def where(tested: TestedFinding) -> str:
    """As in "lower when the lever is above 0.6 (20 of 21 such worlds)"; empty if no region marks out the reversals."""
    if not (region := tested.region):
        return ""
    bounds = " and ".join(map(_bound_text, region.bounds))
    return f"{DIRECTIONS[tested.spread.directions[1]]} when {bounds} ({region.hits:,} of {region.worlds:,} such worlds)"


def _bound_text(bound: Bound) -> str:
    assumption = bound.assumption
    relation = ("not ", "")[bound.above] if assumption.choices else ("at most ", "above ")[bound.above]
    verb = "are" if assumption.choices and assumption.name.endswith("s") else "is"
    return f"the {assumption.name} {verb} {relation}{value_text(assumption.label(bound.position))}"
