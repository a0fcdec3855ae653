"""The marker by which a field says that it is an assumption, and how far it could be from the truth."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Plausible:
    """The values that an assumption about people or the world might reasonably have.

        patience: Annotated[float, Plausible(0.1, 0.9, why="From restless to loyal.")] = 0.5

    `recloop sensitivity` varies every field that is marked so, except where its part lists it in `idle_keys`.
    A field of type `int` gets whole numbers.
    """

    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    why: str
    """The reason for the range, as a sentence. The report shows it."""
    log: bool = False
    """Whether each doubling, rather than each equal stretch, gets the same share of the worlds."""
    relative: bool = False
    """Whether `low` and `high` are multiples of the scenario's own value. A value of 0 or None is then left alone."""
    choices: Sequence[Any] = ()
    """In place of `low` and `high`: values as a scenario would give them, such as kinds of a part."""
    when: Callable[[Any], bool] | None = None
    """A further condition: given the whole scenario, whether to vary the field."""

    def __post_init__(self) -> None:
        if isinstance(self.choices, str):
            raise ValueError(f'choices should be a list, such as ["{self.choices}"]')
        if self.choices:
            if self.low is not None or self.high is not None or self.log or self.relative:
                raise ValueError("give either choices, or low and high")
        elif self.low is None or self.high is None:
            raise ValueError("give low and high, or choices")
        elif not self.low <= self.high:
            raise ValueError(f"low should not be above high, as {self.low:g} is above {self.high:g}")
        elif self.log and self.low <= 0:
            raise ValueError(f"a log scale needs low above 0, not {self.low:g}")
