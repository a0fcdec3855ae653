"""The `[sensitivity]` table of a scenario: how the study is run, and the ranges that its author states."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from recloop.core.parts.plausible import Plausible
from recloop.core.parts.settings import SettingError, Settings, Table, nearest, validate
from recloop.scenario.schema import Scenario

FIXED = "fixed"
MOST_WORLDS = 2**14

_STATED_IN_THE_SCENARIO = "Stated in the scenario."


class SensitivitySettings(Settings):
    """How `recloop sensitivity` works. Every other key of the table is an assumption, with its range."""

    worlds: int = Field(64, ge=2, le=MOST_WORLDS, description="How many worlds to sample, as `--worlds`.")
    replications: int = Field(
        1,
        ge=1,
        le=100,
        description="Runs of each arm in each world; at least 3 in a sampled one.",
    )
    fresh_replications: int = Field(5, ge=3, le=1000, description="Runs on fresh seeds that confirm a tipping point.")
    metrics: list[str] | None = Field(
        None, min_length=1, description="The metrics whose findings are traced in full; by default the headline ones."
    )
    matters: dict[str, Annotated[float, Field(ge=0)]] = Field(
        {}, description="The least difference that counts, by metric; by default 2% of the metric's size."
    )
    budget: dict[str, float] = Field(
        {}, description="By metric, a limit on its change from the baseline: −0.05 allows a fall of 5%."
    )
    others: Literal["varied", "fixed"] = Field("varied", description="What becomes of assumptions not named here.")


class _WrittenRange(Settings):
    low: float | None = None
    high: float | None = None
    range: tuple[float, float] | None = Field(None, description="Both ends, as a frontier's remedy writes them.")
    log: bool = False
    choices: list[Any] = Field([])
    why: str = _STATED_IN_THE_SCENARIO


@dataclass
class StatedRanges:
    """What the table says, by dotted key."""

    settings: SensitivitySettings
    ranges: dict[str, Plausible] = field(default_factory=dict)
    pins: Table = field(default_factory=dict)
    """Values that replace the scenario's, and are not varied."""
    fixed: list[str] = field(default_factory=list)
    """Keys, or whole tables, that keep the scenario's values."""


def read_table(table: Table) -> StatedRanges:
    settings: Table = {}
    entries: Table = {}
    for key, value in table.items():
        name, _, metric = key.partition(".")
        if name in ("matters", "budget") and metric:
            settings[name] = {**settings.get(name, {}), metric: value}
        # `metrics` is also the scenario's table of the user's own, whose fields can have ranges.
        elif key in SensitivitySettings.model_fields and not (key == "metrics" and isinstance(value, dict)):
            settings[key] = value
        else:
            entries |= dict(_entries(key, value))
    stated = StatedRanges(validate(SensitivitySettings, settings))
    for key, value in entries.items():
        if key.partition(".")[0] in ("seed", "record"):
            raise SettingError(key, "is not an assumption")
        if key.partition(".")[0] not in Scenario.model_fields:
            raise SettingError(
                key, f"unknown key; {nearest(key, [*SensitivitySettings.model_fields, *Scenario.model_fields])}"
            )
        if isinstance(value, str) and value.lower() == FIXED:
            stated.fixed.append(key)
        elif isinstance(value, dict | list | tuple):
            stated.ranges[key] = _range(key, value)
        else:
            stated.pins[key] = value
    return stated


def _entries(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """TOML nests a dotted key that has no quotes; this undoes that, down to each range."""
    if isinstance(value, dict) and not _is_a_range(value):
        for name, member in value.items():
            yield from _entries(f"{key}.{name}", member)
    else:
        yield key, value


def _is_a_range(table: Table) -> bool:
    """A distribution has keys called low and high too, and `prejudice.low = [-1, 0]` is a range for one of them."""
    has_an_end = any(isinstance(table.get(end), int | float) for end in ("low", "high"))
    return "kind" not in table and (has_an_end or "choices" in table or "range" in table or not table)


def _range(key: str, written: Any) -> Plausible:
    if not isinstance(written, dict):
        two_numbers = len(written) == 2 and all(type(end) in (int, float) for end in written)
        written = {"range" if two_numbers else "choices": written}
    try:
        given = validate(_WrittenRange, written)
        low, high = given.range or (given.low, given.high)
        return Plausible(low, high, log=given.log, choices=given.choices, why=given.why)
    except SettingError as error:
        raise SettingError(f"{key}.{error.key}", error.cause) from error
    except ValueError as error:
        raise SettingError(key, str(error)) from error
