"""The answer of a search in words: the recommended remedy, those that tie with it, and what is left in doubt."""

from recloop.analyses.frontier.pareto_front import BASELINE_ROW, ParetoFront
from recloop.analyses.frontier.remedies import Point, shown
from recloop.analyses.frontier.settings import Goal
from recloop.study.report.depletion_warning import run_dry
from recloop.study.report.emptied import emptied
from recloop.study.report.formatting import cell_text, listed, with_margin
from recloop.study.report.labels import MetricWords, key_words, metric_words


def words_for(front: ParetoFront, goal: Goal) -> MetricWords:
    return metric_words(goal.metric, front.metrics[goal.metric])


def setting_words(point: Point) -> str:
    return ", ".join(f"{key_words(key)} = {shown(value)}" for key, value in point.settings.items())


def _named(point: Point) -> str:
    return f"{point.remedy} ({setting_words(point)})" if point.settings else point.remedy


def answer(front: ParetoFront) -> str:
    problem = front.problem
    best = front.ranking.iloc[0]
    baseline = front.fresh.iloc[BASELINE_ROW]
    benefit = words_for(front, problem.benefit).name
    harm = words_for(front, problem.harm).name
    budget = f"for a loss of at most {100 * problem.settings.max_loss:g}% in {benefit}"
    if front.best == problem.baseline:
        return f"No remedy that was tried improves {harm} {budget}."

    def change(goal: str) -> str:
        margin = with_margin(float(best[f"{goal}_change"]), float(best[f"{goal}_change_high"]), signed=True)
        share = f", or {best[f'{goal}_change'] / abs(baseline[goal]):+.1%}".replace("-", "−") if baseline[goal] else ""
        return f"from {cell_text(baseline[goal])} to {cell_text(best[goal])} ({margin}{share})"

    return (
        f"To improve {harm} {budget}, use {_named(front.best)}. "
        f"It takes {harm} {change('harm')}, and {benefit} {change('benefit')}."
    )


def ties(front: ParetoFront) -> list[str]:
    """A sentence or two on each remedy that ties with the answer, with why it was passed over."""
    chosen, *others = front.ranking.index[front.ranking["tied"]]
    harm = words_for(front, front.problem.harm).name
    found = []
    for row in others:
        gap = front.harm_gap(row, chosen)
        point = front.points[row]
        difference = with_margin(float(gap["mean"]), float(gap["high"]), signed=True)
        worse = [drawback for drawback in _drawbacks(front, row) if drawback not in _drawbacks(front, chosen)]
        reason = f" It is passed over because {listed(worse)}." if worse else ""
        found.append(f"{_named(point)} ties with it: its {harm} differs by {difference}.{reason}")
    return found


def doubts(front: ParetoFront) -> list[str]:
    """What the intervals leave open, what the harm hides, and what could not be measured."""
    drawbacks = [] if front.best == front.problem.baseline else _drawbacks(front, front.ranking.index[0])
    found = [f"A caution on {front.best.remedy}: {drawback}." for drawback in drawbacks]
    for label, cause in list(front.failures.items())[:1]:
        found.append(f"Settings that failed and are left out: {len(front.failures)}. The first is {label}: {cause}")
    compared = {front.best: front.best.remedy, front.problem.baseline: "the baseline"}
    found += emptied({name: [run.empty_since for run in front.remeasured[point]] for point, name in compared.items()})
    return found + run_dry({name: front.remeasured[point][-1].used_up for point, name in compared.items()})


def _drawbacks(front: ParetoFront, row: int) -> list[str]:
    found = []
    if front.polarises(row):
        before, after = (cell_text(front.fresh["mean_opinion_variance"][number]) for number in (BASELINE_ROW, row))
        found.append(f"it raises the variance of opinions from {before} to {after}, which distortion does not show")
    if front.may_not_help(row):
        found.append("the interval of its change in harm includes 0 (more frontier.fresh_replications may settle it)")
    if front.may_cost_too_much(row):
        found.append("the interval of its loss reaches past the budget")
    return found
