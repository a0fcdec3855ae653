"""What was learned about a finding, in plain words."""

from recloop.analyses.sensitivity.analysis import Analysis, TestedFinding
from recloop.analyses.sensitivity.assumptions import Assumption
from recloop.analyses.sensitivity.comparison import Comparison
from recloop.analyses.sensitivity.drivers import DUMMY, FEWEST_WORLDS, Bound, Region, find_region
from recloop.analyses.sensitivity.findings import DIRECTIONS
from recloop.analyses.sensitivity.robustness import SOME
from recloop.data.files import counted
from recloop.study.report.formatting import cell_text, listed, with_margin
from recloop.study.report.labels import metric_words

_VERBS = {
    "opinion_variance": {1: "polarises more", -1: "polarises less"},
    "ctr": {1: "earns more clicks", -1: "earns fewer clicks"},
}

NOT_PROBABILITIES = (
    "These are shares of the stated ranges, not probabilities. Nobody knows which of these worlds is ours, and other "
    "ranges would give other shares. A difference within noise, or too small to matter, counts as neither way."
)


def value_text(label: object) -> str:
    """Unlike a measurement, a setting is shown in full."""
    return f"{label:,.8g}".replace("-", "−") if isinstance(label, float) else cell_text(label)


def claim(analysis: Analysis, tested: TestedFinding) -> str:
    """As in "greedy polarises more than random in 6 of 10 worlds"."""
    finding = tested.finding
    spread = tested.spread
    baseline = analysis.problem.baseline
    name = metric_words(finding.metric, analysis.metrics[finding.metric]).name
    worlds = counted(len(spread.judged), "world")
    if not spread.judged:
        return f"{finding.arm} cannot be compared with {baseline} in {name} in any world."
    if len(spread.judged) < len(spread.comparisons):
        worlds = f"the {worlds} that can be judged"
    if not (sign := spread.usual_sign):
        return f"{finding.arm} shows no difference from {baseline} in {name} beyond chance, over {worlds}."
    verb = _VERBS.get(finding.metric, {}).get(sign) or f"has a {DIRECTIONS[sign]} {name}"
    return f"{finding.arm} {verb} than {baseline} in {spread.count(sign):,} of {worlds}."


def exceptions(analysis: Analysis, tested: TestedFinding) -> str:
    """What became of the other worlds, and how a budget fares."""
    spread = tested.spread
    worlds = len(spread.comparisons)
    failed = len(analysis.sample.failures)
    sentences = []
    if spread.usual_sign:
        sentences.append(_opposite(analysis, tested))
    if spread.usual_sign and spread.count(0):
        sentences.append(f"In {spread.count(0):,} there is no clear difference.")
    if (unclear := len(spread.lost_in_noise)) / worlds >= SOME:
        sentences.append(f"Noise may hide a difference in {unclear:,}; more sensitivity.replications would tell.")
    if undefined := worlds - len(spread.judged) - failed:
        sentences.append(f"The metric is undefined in {counted(undefined, 'world')}.")
    if failed:
        sentences.append(f"{counted(failed, 'world')} failed.")
    if (within := analysis.within_budget(tested.finding)) is not None:
        limit = analysis.problem.settings.budget[tested.finding.metric]
        change = f"{'rise' if limit > 0 else 'fall'} of at most {100 * abs(limit):g}%"
        sentences.append(f"The budget, a {change}, is kept in {within:,} of {len(spread.judged):,}.")
    return " ".join(sentences)


def _opposite(analysis: Analysis, tested: TestedFinding) -> str:
    spread = tested.spread
    sign = -spread.usual_sign
    count = spread.count(sign)
    if count and not spread.beyond_chance(sign):
        sentence = f"The opposite shows in {count:,}, no more than chance could give."
    elif region := find_region(analysis.problem, analysis.sample, spread, spread.signs == sign):
        elsewhere = count - region.hits
        others = counted(elsewhere, "other world") if elsewhere else "no other world"
        return f"It does the opposite {_where(region)}, and in {others}."
    else:
        sentence = f"It does the opposite in {count or 'none'}."
    reversal = tested.reversal
    if reversal and len(reversal.world) == 1 and tested.finding.sign == -sign:
        sentence += f" In the scenario's own world it does the opposite when {_setting(analysis, *reversal.world[0])}."
    return sentence


def in_own_world(tested: TestedFinding) -> str:
    finding = tested.finding
    if not finding.own.is_defined:
        return "In the scenario's own world the metric is undefined in some runs, so nothing can tip."
    gap = _with_margin(finding.own)
    if not finding.sign:
        return f"In the scenario's own world there is no clear difference that matters ({gap}), so nothing can tip."
    tips = "Its tipping points are below" if tested.tips else "No assumption, changed alone, was found to end that"
    return f"In the scenario's own world it is {finding.direction} ({gap}). {tips}."


def what_decides(analysis: Analysis, tested: TestedFinding) -> str:
    drivers = tested.drivers
    if len(tested.spread.judged) < FEWEST_WORLDS:
        return f"It takes at least {FEWEST_WORLDS} worlds to tell which assumptions decide its size."
    if not drivers.standing_out:
        return "No assumption stands out from the noise as deciding its size."
    assumptions = analysis.problem.assumptions
    named = listed([f"the {assumptions[key].name} ({drivers.importance[key]:.2f})" for key in drivers.standing_out])
    return f"Its size depends most on {named}; a dummy assumption has an importance of {drivers.importance[DUMMY]:.2f}."


def nearest_reversal(analysis: Analysis, tested: TestedFinding) -> str:
    if not (reversal := tested.reversal):
        return "No world that reverses it was confirmed on fresh seeds." if tested.finding.sign else ""
    first, *others = reversal.world
    world = "several assumptions differ" if others else _setting(analysis, *first)
    gap = _with_margin(reversal.fresh)
    return f"In the nearest world found to reverse it ({gap}), {world}. Its scenario is {reversal.file}."


def _with_margin(comparison: Comparison) -> str:
    return with_margin(comparison.difference, comparison.difference + comparison.margin, signed=True)


def _setting(analysis: Analysis, key: str, position: float) -> str:
    assumption = analysis.problem.assumptions[key]
    return f"{_it_is(assumption)} {value_text(assumption.label(position))}"


def _where(region: Region) -> str:
    clauses: dict[Assumption, list[str]] = {}
    for bound in sorted(region.bounds, key=lambda bound: not bound.above):
        clauses.setdefault(bound.assumption, []).append(_bound_text(bound))
    bounds = " and ".join(f"{_it_is(assumption)} {' and '.join(own)}" for assumption, own in clauses.items())
    return f"when {bounds} ({region.hits:,} of {region.worlds:,} such worlds)"


def _bound_text(bound: Bound) -> str:
    relation = ("not ", "")[bound.above] if bound.assumption.choices else ("at most ", "above ")[bound.above]
    return relation + value_text(bound.assumption.label(bound.position))


def _it_is(assumption: Assumption) -> str:
    plural = bool(assumption.choices) and assumption.name.endswith("s")
    return f"the {assumption.name} {'are' if plural else 'is'}"
