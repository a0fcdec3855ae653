"""From a value entered in a control to the table that overrides a scenario."""

from contextlib import suppress
from typing import Any

from recloop.agents.opinion_weights import REST, complete_weights
from recloop.core.parts.settings import SettingError, Table, validate
from recloop.explorer.settings.controls import ONE_NUMBER, Control
from recloop.scenario.dotted_keys import nest
from recloop.scenario.overrides import merged
from recloop.scenario.schema import Scenario, with_defaults

_WEIGHTS = ("opinion.alpha", "opinion.beta", "opinion.gamma")


def edit_for(controls: dict[str, Control], key: str, value: Any) -> Table:
    if key not in controls:
        raise SettingError(key, "cannot be changed from the page")
    setting = controls[key].setting(value)
    if key == "catalogue":
        usual = with_defaults({key: setting})
        return {key: setting, "slate_size": usual["slate_size"], "show_again": usual.get("show_again", True)}
    return _weight_edit(controls, key, value, setting) if key in _WEIGHTS else nest(key, setting)


def with_edit(settings: Scenario, edit: Table) -> Scenario:
    """Under another catalogue, a recommender or a click rule that cannot work gives way to the usual one."""
    if "kind" in edit.get("catalogue", {}):
        usual = with_defaults({"catalogue": edit["catalogue"]})
        for giving_way in [(), ("recommender",), ("response",)]:
            with suppress(SettingError):
                return _validated(settings, edit | {key: usual[key] for key in giving_way})
        edit = edit | {key: usual[key] for key in ("recommender", "response")}
    return _validated(settings, edit)


def _validated(settings: Scenario, edit: Table) -> Scenario:
    try:
        return validate(Scenario, merged(settings.as_table(), edit))
    except SettingError as error:
        if error.key != "changes":
            raise
        raise SettingError("", f"does not go with a change that the scenario schedules ({error.cause})") from error


def edited_if_valid(settings: Scenario, edit: Table) -> Scenario:
    """The other arm, or this one before a scheduled change of kind, may not have the key."""
    with suppress(SettingError):
        return with_edit(settings, edit)
    return settings


def _weight_edit(controls: dict[str, Control], key: str, value: Any, setting: Any) -> Table:
    """α, β and γ must sum to 1 after each single edit, so another of them gives way."""
    weights = {name: controls[name].value if controls[name].entry else REST for name in _WEIGHTS}
    if value == ONE_NUMBER:
        setting = round(float(complete_weights(list(weights.values()))[_WEIGHTS.index(key)]), 12)
    others = [name for name in _WEIGHTS if name != key]
    if isinstance(setting, dict) and setting.keys() == {"kind"}:  # a distribution over all that there is room for
        setting = setting | {"high": round(1 - sum(controls[name].value or 0 for name in others), 12)}
    edit = nest(key, setting)
    if setting != REST and all(controls[name].choice != REST for name in others):
        edit["opinion"]["gamma" if key == "opinion.beta" else "beta"] = REST
    return edit
