"""The question of a sensitivity study, and its answer in at most three sentences."""

from recloop.analyses.sensitivity.analysis import Analysis, TestedFinding
from recloop.analyses.sensitivity.findings import DIRECTIONS
from recloop.data.files import counted
from recloop.study.report.first_screen import MOST_SENTENCES
from recloop.study.report.formatting import cell_text, listed, without_folders
from recloop.study.report.labels import capitalised, metric_words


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
    """A sentence for each arm, or else one for all of them, on as many metrics as fit; then the budgets."""
    sentences: list[str] = []
    for findings in analysis.traced.values():
        room = MOST_SENTENCES - len(sentences)
        if len(findings) <= room:
            sentences += [_counts(analysis, tested) for tested in findings]
        elif room:
            sentences.append(_verdicts(analysis, findings))
    budgeted = [tested for tested in analysis.traced_findings if tested.within_budget is not None]
    sentences += [_budget(analysis, tested) for tested in budgeted]
    return sentences[:MOST_SENTENCES]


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
