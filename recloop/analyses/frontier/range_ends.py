"""Whether the answer of a search holds at the ends of each assumption that every study has to check."""

from dataclasses import replace

from recloop.analyses.frontier.pareto_front import BASELINE_ROW, ParetoFront
from recloop.study.evaluator import Evaluator
from recloop.study.plan import Plan
from recloop.study.range_ends import OpenAssumption, open_assumptions


def with_ends_checked(front: ParetoFront, evaluator: Evaluator[tuple[str, float, str]]) -> ParetoFront:
    """Each remedy is measured there at its best setting, on the fresh seeds. It is not searched again."""
    if not front.winners:
        return front
    problem = front.problem
    finalists = {front.points[row].label: front.points[row] for row in sorted({BASELINE_ROW, *front.ranking.index})}
    plan = Plan(problem.study_of(finalists, fresh=True), problem.read)

    def winners_at(assumption: OpenAssumption, end: float) -> list[str]:
        runs = [((assumption.key, end, run.condition.arm), run) for run in plan.with_value(assumption.key, end).runs]
        with evaluator.progress(f"Checking the {assumption.name} at {end:g}", len(runs)):
            evaluations = evaluator.evaluate(runs, problem.fault_in)
        if evaluations.keys() & evaluator.failures.keys():
            return []
        measured = {finalists[label]: list(own.values()) for (_, _, label), own in evaluations.items()}
        return replace(front, remeasured=measured).winners

    winners = {
        assumption: {end: winners_at(assumption, end) for end in assumption.ends}
        for assumption in open_assumptions(plan.conditions)
    }
    return replace(front, winners_at_ends=winners)
