"""The marker by which a field says that it is an assumption, and how far it could be from the truth."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Plausible:
    """Marks a field of a part as an assumption, with the values that it might reasonably have.

    `recloop sensitivity` varies every field that is marked so, except where its part lists it in `idle_keys`. Give
    either `low` and `high`, or `choices`.

    Args:
        low: The least value. The range is widened to hold the scenario's own, and an `int` field gets whole numbers.
        high: The greatest value.
        why: The reason for the range, as a sentence. The report shows it.
        log: Whether each doubling, rather than each equal stretch, gets the same share of the worlds.
        relative: Whether `low` and `high` are multiples of the scenario's own value. A value of 0 or None is then
            left alone.
        choices: Values as a scenario would give them, such as kinds of a part.
        when: A further condition: a function of the whole scenario that says whether to vary the field.
        settled_by: For an assumption that can decide a study: the data that would settle it, to follow "give".
            Every study that compares is then also run at `low` and `high`, and names only a lead that holds there.

    Example:
        >>> class Patient(recloop.Response):
        ...     patience: Annotated[float, Plausible(0.1, 0.9, why="From restless to loyal.")] = 0.5
    """

    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    why: str
    log: bool = False
    relative: bool = False
    choices: Sequence[Any] = ()
    when: Callable[[Any], bool] | None = None
    settled_by: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.choices, str):
            raise ValueError(f'choices should be a list, such as ["{self.choices}"]')
        if self.settled_by and (self.choices or self.relative):
            raise ValueError("settled_by needs low and high, and they cannot be relative")
        if self.choices:
            if self.low is not None or self.high is not None or self.log or self.relative:
                raise ValueError("give either choices, or low and high")
        elif self.low is None or self.high is None:
            raise ValueError("give low and high, or choices")
        elif not self.low <= self.high:
            raise ValueError(f"low should not be above high, as {self.low:g} is above {self.high:g}")
        elif self.log and self.low <= 0:
            raise ValueError(f"a log scale needs low above 0, not {self.low:g}")
