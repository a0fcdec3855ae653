"""How much the page may ask for. What the command line gave is allowed whatever its size."""

from recloop.core.parts.settings import SettingError
from recloop.model.input_files import Inputs
from recloop.model.memory_estimate import memory_needs
from recloop.model.outline import outline_of
from recloop.scenario.schema import Scenario

MOST_TABS = 8
MOST_STEPS = 100_000
MOST_NESTING = 3
"""Of recommenders inside recommenders."""

_MOST_BYTES = 1.5e9  # for one arm
_MOST_PAIRS = 200_000_000  # users × items, each of which a step may score
_ANY_WHOLE_NUMBER = 10_000
_CAPS = {
    "seed": 2**53 - 1,  # the last whole number that JavaScript holds exactly
    "steps": MOST_STEPS,
    "slate_size": 50,
    "count": 200_000,
    "items": 20_000,
    "warm_up": 500,
    "degree": 100,
    "rank": 128,
    "factors": 128,
}
_ELSEWHERE = "set larger sizes on the command line"


def cap(name: str, whole: bool) -> float | None:
    """The most that the page may give a field of this name."""
    return _CAPS.get(name, _ANY_WHOLE_NUMBER if whole else None)


def check_growth(key: str, old: Scenario, old_inputs: Inputs, new: Scenario, inputs: Inputs) -> None:
    """Refuse sizes that are each within their cap, but too large together."""
    if (pairs := _pairs(new, inputs)) > max(_MOST_PAIRS, _pairs(old, old_inputs)):
        raise SettingError(key, f"makes users × items {pairs:,}, above the page's {_MOST_PAIRS:,}; {_ELSEWHERE}")
    need, before = (sum(memory_needs(*world).values()) for world in [(new, inputs), (old, old_inputs)])
    if need > max(_MOST_BYTES, before):
        raise SettingError(key, f"needs {need / 1e9:.1f} GB, above the page's {_MOST_BYTES / 1e9:g} GB; {_ELSEWHERE}")


def _pairs(scenario: Scenario, inputs: Inputs) -> int:
    outline = outline_of(scenario, inputs)
    return outline.users * outline.stock.items if outline.has("tastes") else 0
