"""Sees to it that each of the platform's parts learns from every step, wherever it is held."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import wraps
from typing import Any, ClassVar

from recloop.core.parts.part import Part

_taught: ContextVar[set[int]] = ContextVar("taught")
"""During `teach`, the ids of the parts whose `learn` has been called."""


class Learner:
    """A part with `learn(view, feedback)`. Its holder may call that, say with other feedback; else `teach` does."""

    teaches_its_parts: ClassVar[bool] = False
    """If true, the recommenders that it holds learn only when it calls their `learn`."""

    def learn(self, view: Any, feedback: Any) -> None:
        """Called after each step."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not hasattr(cls.learn, "notes_calls"):
            cls.learn = _noting_calls(cls.learn)  # type: ignore[method-assign]


def teach(parts: Iterable[Part], view: Any, feedback: Any) -> None:
    """Have each learner among these learn, unless its holder has seen to it. Holders must come first."""
    taught = set[int]()
    token = _taught.set(taught)
    try:
        for part in parts:
            if isinstance(part, Learner):
                if id(part) not in taught:
                    part.learn(view, feedback)
                if part.teaches_its_parts:
                    taught.update(map(id, part.find(Part)))
    finally:
        _taught.reset(token)


def _noting_calls(learn: Callable[..., None]) -> Callable[..., None]:
    @wraps(learn)
    def noted(self: Learner, /, *arguments: Any, **named: Any) -> None:
        _note(self)
        learn(self, *arguments, **named)

    noted.notes_calls = True  # type: ignore[attr-defined]
    return noted


def _note(part: Learner) -> None:
    """Apart from `noted`, which is pickled with a notebook's class, since a context variable cannot be."""
    _taught.get(set()).add(id(part))
