"""Which settings the page offers for an arm, and under which heading."""

from recloop.core.world.schedule import Process
from recloop.explorer.settings.controls import Control, controls_of
from recloop.explorer.settings.kind_choices import Kinds
from recloop.explorer.settings.wording import setting_at
from recloop.model.input_files import Inputs
from recloop.model.loop_model import LoopModel
from recloop.model.outline import covering, idle_keys, outline_of
from recloop.scenario.schema import CHANGEABLE, Scenario

_OF_THE_PLATFORM = ("recommender", "slate_size", "exposure")
_OF_TURNOVER = ("catalogue", *(name for name in CHANGEABLE if name in ("creators", "joining", "leaving")))
_OF_USERS = tuple(name for name in CHANGEABLE if name not in ("processes", *_OF_THE_PLATFORM, *_OF_TURNOVER))
_OF_THE_WORLD = tuple(dict.fromkeys(["users", "network", "catalogue", *Scenario.model_fields]))
_NOT_OFFERED = ("record", "metrics", "changes", "users.group", "catalogue.keep_retired")


def is_shared(key: str, config: Scenario) -> bool:
    """Whether both arms share this setting, so that changing it takes a reset."""
    section, _, rest = key.partition(".")
    return section not in CHANGEABLE and not (section == "catalogue" and rest in config.catalogue.changeable)


def offered_controls(model: LoopModel, at_reset: Scenario, given: list[Scenario]) -> list[Control]:
    """The running arm's own settings, then the world's as they will be at the next reset."""
    now = model.config
    inputs = model.prepared.inputs
    groups = [
        ("processes", now, ("processes",)),
        ("platform", now, _OF_THE_PLATFORM),
        ("users", now, _OF_USERS),
        ("turnover", now, _OF_TURNOVER),
        ("world", at_reset, _OF_THE_WORLD),
    ]
    kinds = Kinds(given, model.outline)
    controls = []
    for group, settings, sections in groups:
        hidden = _without_meaning(settings, inputs)
        for section in sections:
            for control in () if section in hidden else controls_of(settings, section, kinds):
                if is_shared(control.key, settings) == (group == "world") and not covering(control.key, hidden):
                    control.group = group
                    control.help = _with_hints(control, settings)
                    controls.append(control)
    return controls


def _with_hints(control: Control, settings: Scenario) -> str:
    part = setting_at(control.key, settings)
    if isinstance(part, Process) and not part.is_on:
        return f"Off while its {part.switches[0]} is 0. When on: {control.help}"
    if control.key == "recommender" and "sides" in settings.catalogue.provided():
        return f'{control.help} For items and mf, choose the catalogue "synthetic" under The world.'
    return control.help


def _without_meaning(settings: Scenario, inputs: Inputs) -> dict[str, str]:
    # A process stays in sight even where it is idle, so that it can be switched off or given another kind.
    processes = {name: table for name, table in settings if isinstance(table, Process)}
    outline = outline_of(settings, inputs)
    hidden = [key for key in idle_keys(settings, outline) if key not in processes]
    hidden += [name for name, process in processes.items() if not outline.allows(process.family)]
    hidden += ["users.count"] if inputs.files else []
    hidden += ["slate_size"] if outline.has("sides") else []
    hidden += [] if outline.has("authors") else ["rewiring.judged_by"]
    return dict.fromkeys([*hidden, *_NOT_OFFERED], "")
