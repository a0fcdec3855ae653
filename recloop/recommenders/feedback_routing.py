"""Who passes a step's feedback to each recommender, wherever it is held."""

from collections.abc import Iterable
from typing import Any

from recloop.core.parts.part import Part
from recloop.core.world.schedule import Process


class Learner:
    """A part that learns from feedback, and passes it on to the learners that it holds."""

    def learn(self, view: Any, feedback: Any) -> None:
        """Called after each step."""


def teach(parts: Iterable[Part], view: Any, feedback: Any) -> None:
    """Call `learn` on each learner among `parts`, in which a holder comes before what it holds.

    Those that a learner or a process holds are left to it: it has the feedback, and may alter, delay or withhold it.
    """
    left_to_holder = set[int]()
    for part in parts:
        if id(part) in left_to_holder:
            continue
        if isinstance(part, Learner):
            part.learn(view, feedback)
        if isinstance(part, Learner | Process):
            left_to_holder.update(map(id, part.find(Part)))


def teach_held(holder: Part, view: Any, feedback: Any) -> None:
    """`teach` the parts that `holder` has in its fields."""
    teach((part for part in holder.find(Part) if part is not holder), view, feedback)
