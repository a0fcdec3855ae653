"""Sentences on what a single outcome hides: how it was taken, where it started, and whether it had settled."""

import math

from recloop.data.files import counted
from recloop.study.convergence import State
from recloop.study.report.formatting import cell_text, listed
from recloop.study.report.headline import Course, Headline
from recloop.study.report.report_data import ReportData

_STATES = {
    State.RISING: "was still rising",
    State.FALLING: "was still falling",
    State.SWINGS: "was swinging up and down",
    State.SETTLED: "had settled",
}
_DOUBTS = {
    State.NOISY: "The runs are too noisy",
    State.FEW_ROWS: "Too few steps were recorded",
    State.CUT_SHORT: "Too little was left at the end",
}
_MOST_NAMED = 6


def how_taken(study: ReportData, headline: Headline) -> str:
    """How a run became one number."""
    lengths = {condition.settings["steps"] for condition in study.conditions}
    steps = counted(max(lengths), "step") if len(lengths) == 1 else "all steps"
    if headline.is_mean_of_steps:
        cut_short = any(course.state == State.CUT_SHORT for course in headline.courses)
        return f"as a mean over {'the steps with a value' if cut_short else steps}"
    if (over := headline.rows["over"].iloc[0]) != "last step":
        return f"as a {over}"
    if headline.words.running_total:
        return f"as a running total over {steps}"
    return f"at step {max(lengths):,}" if len(lengths) == 1 else "at the last step"


def start(study: ReportData, headline: Headline) -> str:
    """Without it, "higher" could be read as "rose"."""
    if not (courses := headline.courses):
        return ""
    least, most = (cell_text(pick(course.start for course in courses)) for pick in (min, max))
    if any(course.first_step == course.condition.settings["steps"] for course in courses):
        return ""  # its only recorded value is the outcome
    if first_step := max(course.first_step for course in courses):
        value = least if least == most else f"between {least} and {most}"
        return f"When first recorded, at step {first_step:,}, it was {value}."
    text = f"It started at {least}" if least == most else f"It started between {least} and {most}"
    if len(study.conditions) == 1 or not _all_ended(courses):
        return f"{text}."
    noun = "condition" if study.sweep else "arm"
    noun += " checked" * (len(courses) < len(study.conditions))
    if all(course.end <= course.start for course in courses):
        return f"{text}, and every {noun} ended at or below its start."
    if not (risen := [course for course in courses if course.rose]):
        return f"{text}, and no {noun} ended clearly above its start."
    return f"{text}, and ended above its start{_where(study, risen, courses)}."


def last_step_alone(study: ReportData, headline: Headline) -> str:
    """An arm can lead in a running total, or a mean over steps, and be behind by the end."""
    courses = headline.courses if headline.is_mean_of_steps else headline.per_step
    if not (courses and _all_ended(courses)):
        return ""
    courses = sorted(courses, key=lambda course: -course.end)
    if len(courses) > (2 if study.sweep else _MOST_NAMED):
        return f"In the last step alone it was between {cell_text(courses[-1].end)} and {cell_text(courses[0].end)}."
    ends = [cell_text(course.end) + study.under(course.condition.name) for course in courses]
    return f"In the last step alone it was {listed(ends)}."


def leader_at_the_end(study: ReportData, headline: Headline) -> str:
    """Only where the last step would rank another condition first."""
    courses = headline.courses if headline.is_mean_of_steps else headline.per_step
    if len(courses) < len(study.conditions) or study.sweep or not _all_ended(courses):
        return ""
    last = max(courses, key=lambda course: course.end)
    overall = headline.rows.loc[headline.rows["mean"].idxmax(), "arm"]
    passed = next(course for course in courses if course.condition.arm == overall)
    if last.end == passed.end:
        return ""
    ends = [cell_text(course.end) + study.under(course.condition.name) for course in (last, passed)]
    return f"In the last step alone, though, it was {listed(ends)}."


def settling(study: ReportData, headline: Headline) -> str:
    # A running total barely moves late in a run, even while what it adds up does.
    unsettled = State.RISING, State.FALLING, State.CUT_SHORT
    moving = {id(own.condition): own.state for own in headline.per_step if own.state in unsettled}
    by_state: dict[State, list[Course]] = {}
    for course in headline.courses:
        by_state.setdefault(moving.get(id(course.condition), course.state), []).append(course)
    where = {state: _where(study, own, headline.courses) for state, own in by_state.items()}
    all_judged = where.keys() <= _STATES.keys()
    if all_judged and len(where) > 1 and len(by_state.get(State.SETTLED, [])) > 2:
        where[State.SETTLED] = " in the rest" + " of those checked" * (len(headline.courses) < len(study.conditions))
    clauses = [words + where[state] for state, words in _STATES.items() if state in where]
    sentences = [f"At the end it {'; it '.join(clauses)}."] if clauses else []
    sentences += [
        f"{why} to tell whether it had settled{where[state]}." for state, why in _DOUBTS.items() if state in where
    ]
    return " ".join(sentences)


def _all_ended(courses: list[Course]) -> bool:
    return not any(math.isnan(course.end) for course in courses)


def _where(study: ReportData, some: list[Course], among: list[Course]) -> str:
    noun = "condition" if study.sweep else "arm"
    if len(study.conditions) == 1:
        return ""
    if len(some) == len(study.conditions):
        return f" in every {noun}"
    if len(some) > (2 if study.sweep else _MOST_NAMED):
        return f" in {len(some)} of {counted(len(among), noun)}{' checked' * (len(among) < len(study.conditions))}"
    return study.under(listed([course.condition.name for course in some]))
