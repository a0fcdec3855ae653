"""What a metric is given, and what it must give back."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, reduce
from typing import Any, ClassVar, TypeVar

from recloop.core.errors import InputError
from recloop.core.parts.outline import Outline
from recloop.core.parts.part import Part
from recloop.core.world.history import History
from recloop.core.world.read_only import read_only
from recloop.core.world.turnover import Turnover
from recloop.core.world.world import World

T = TypeVar("T")


class Snapshot:
    """The world after a step, read-only. The history and the slates are those that the step began with and showed."""

    def __init__(
        self, world: World, twin: World | None = None, history: History | None = None, since: Iterable[Turnover] = ()
    ) -> None:
        """`history` is an earlier one, and `since` lists who has come and gone since."""
        self._world = world
        self._twin = twin
        self._history = history or world.history
        self._since = list(since)
        self._shared: dict[Any, Any] = {}
        self.step = world.clock.lived
        self.users = read_only(world.users)
        self.catalogue = read_only(world.items)
        self.ties = read_only(world.ties)
        self.shown = world.shown
        self.feedback = world.feedback
        """None at the start."""
        self.candidates = world.step_state.candidates
        """This step's lists of candidates, where there are any."""
        self.twins = read_only(twin.users) if twin else None
        """The same users under a random recommender, if `record.twin` is on."""

    @cached_property
    def history(self) -> History:
        """From before this step."""
        return read_only(reduce(History.after_turnover, self._since, self._history))

    @property
    def latest_history(self) -> History:
        """With this step's ratings, for a metric that is not `of_slates`."""
        return read_only(self._world.history)

    def population(self, name: str) -> Any:
        """Any population by its name, or None if this world has none of it."""
        return read_only(self._world.populations.get(name))

    def once(self, compute: Callable[["Snapshot"], T]) -> T:
        """`compute(self)`, worked out once however many metrics ask."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]

    @cached_property
    def outline(self) -> Outline:
        """What this world has: `outline.has("opinions")`."""
        return self._world.outline


class Metric(Part):
    """One number about the world at each recorded step."""

    title: ClassVar[str] = ""
    """A label for an axis."""
    plain_name: ClassVar[str] = ""
    """For the middle of a sentence, if the title will not do."""
    scale_note: ClassVar[str] = ""
    """What its values mean, to follow "It is": "the share of users who left, from 0 to 1"."""
    running_total: ClassVar[bool] = False
    """Its value at a step covers every step so far."""
    per_step_metric: ClassVar[str] = ""
    """For a running total: the metric that counts each step alone."""
    of_slates: ClassVar[bool] = False
    """About this step's slates: absent at the start, and summarised by its mean over the steps."""
    costly: ClassVar[bool] = False
    """Measured only every `record.costly_every` steps."""
    needs_users: ClassVar[bool] = True
    """Once everyone has left it is not measured: it has no value or, as a running total, keeps its last."""
    by_group: ClassVar[bool] = True
    """Whether it has a value for a group of users. False for a metric of the items, or one that compares groups."""

    def applies(self, start: Snapshot) -> bool:
        """Whether it has a meaning in this world. If not, it has no column."""
        return True

    def measure(self, now: Snapshot) -> float:
        """Its value now, or NaN if it has none."""
        raise NotImplementedError(f"{type(self).__name__} must define measure(self, now)")

    @classmethod
    def warning(cls, means: Mapping[str, Mapping[str, float]]) -> str:
        """Of a built-in metric: what must stand beside the finding, if anything.

        `means` has each metric's mean outcomes, by the words that name the condition, such as " under random".
        """
        return ""

    @classmethod
    def described(cls, column: str) -> dict[str, Any]:
        """What a result folder keeps about it, so that a report needs none of its code."""
        title = cls.title or column
        return {
            "title": title,
            "description": cls.summary(),
            "over": "mean of steps" if cls.of_slates else "last step",
            "plain_name": cls.plain_name or (title.lower() if cls.built_in_kind else title),
            "scale_note": cls.scale_note,
            "running_total": cls.running_total,
            "per_step_metric": cls.per_step_metric,
        }


def measured(metric: Metric, now: Any) -> float:
    """Its value as a float, or NaN if it needs users and there are none."""
    if metric.needs_users and not len(now.users):
        return float("nan")
    value = metric.measure(now)
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{type(metric).__name__}.measure must return one number, not {value!r:.40}") from None


def share(part: float, whole: float) -> float:
    return part / whole if whole else float("nan")
