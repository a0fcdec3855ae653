"""The marks on the time axes: what each step's changes came to, in words."""

from itertools import accumulate, groupby

from recloop.core.parts.field_markers import ForNewcomers
from recloop.core.parts.settings import Settings, Table
from recloop.explorer.settings.wording import flat_settings, in_words, setting_at, what_differs
from recloop.model.input_files import Inputs
from recloop.model.outline import covering, idle_keys, outline_of
from recloop.scenario.field_types import is_marked
from recloop.scenario.schema import Scenario


def marks(start: Scenario, changes: list[Table], inputs: Inputs) -> list[Table]:
    """One for each step at which something changed, with the settings that it was left with."""
    found = []
    before = start
    for step, at_step in groupby(changes, lambda change: change["step"]):
        edits = [{key: value for key, value in change.items() if key != "step"} for change in at_step]
        *between, after = accumulate(edits, Scenario.changed, initial=before)
        idle = idle_keys(after, outline_of(after, inputs))
        differing = what_differs(before, after)
        words = [
            f"{key.removesuffix('.kind')} → {in_words(key, value)}{_limit_of(key, after, idle)}"
            for key, value in differing.items()
        ]
        words += [f"{key.removesuffix('.kind')} started afresh" for key in _left_and_chosen_again(between, after)]
        if words:
            found.append({"step": step, "text": ", ".join(words)})
        before = after
    return found


def is_for_newcomers(key: str, settings: Scenario) -> bool:
    """Whether this setting, or one that holds it, is read only when a member is made."""
    names = key.split(".")
    for depth in range(1, len(names)):
        owner = setting_at(".".join(names[:depth]), settings)
        field = type(owner).model_fields.get(names[depth]) if isinstance(owner, Settings) else None
        if field and is_marked(field, ForNewcomers):
            return True
    return False


def _limit_of(key: str, settings: Scenario, idle: dict[str, str]) -> str:
    if outer := covering(key, idle):
        return f" (no effect {idle[outer]})"
    return " (only for those who come later)" if is_for_newcomers(key, settings) else ""


def _left_and_chosen_again(earlier: list[Scenario], after: Scenario) -> list[str]:
    """The keys of the kinds that end as they began, with another in between. Such a part forgets what it learned."""
    first, *between = map(flat_settings, earlier)
    kinds = {
        key: kind for key, kind in flat_settings(after).items() if key.endswith(".kind") and first.get(key) == kind
    }
    return [key for key, kind in kinds.items() if any(table.get(key, kind) != kind for table in between)]
