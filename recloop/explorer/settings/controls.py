"""Controls made from the fields of the settings, so that a user's own part gets them too.

They are also all that the page can change. A control takes a number, a switch or the label of a
choice, and never text: no path or class name can come from the page.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from recloop.core.parts.part import Part
from recloop.core.parts.per_user_values import Values, Within
from recloop.core.parts.settings import SettingError, Settings
from recloop.explorer.settings.kind_choices import Kinds
from recloop.explorer.settings.size_limits import cap
from recloop.explorer.settings.wording import in_words, label_of

ONE_NUMBER = "one number"


@dataclass
class Control:
    key: str
    help: str
    entry: Literal["number", "whole", "switch", "fixed"] | None = None
    """How its value is entered; None where there is only a choice."""
    value: Any = None
    low: float | None = None
    high: float | None = None
    cap: float | None = None
    optional: bool = False
    choice: str | None = None
    choices: dict[str, Any] = field(default_factory=dict)
    """The setting behind each label."""
    group: str = ""
    """The heading that it stands under."""

    def setting(self, value: Any) -> Any:
        """What `value`, as the page sent it, stands for. The field's own bounds are checked later."""
        if isinstance(value, str) and value in self.choices:
            return self.choices[value]
        if (self.entry == "switch" and type(value) is bool) or (self.optional and value is None):
            return value
        if self.entry in ("number", "whole"):
            if type(value) not in (int, float):
                raise SettingError(self.key, "should be a number")
            if self.cap is not None and value > (most := max(self.cap, self.value or 0)):
                raise SettingError(self.key, f"should be at most {most:,} here; the command line takes more")
            return value
        advice = f"choose from {', '.join(self.choices)}" if self.choices else "cannot be changed from the page"
        raise SettingError(self.key, advice)


def controls_of(owner: Settings, name: str, kinds: Kinds, prefix: str = "") -> Iterator[Control]:
    """The control of one field, then those of the fields inside it."""
    value = getattr(owner, name)
    info = type(owner).model_fields[name]
    key = prefix + name
    if isinstance(value, dict) and all(isinstance(member, Part) for member in value.values()):
        for own_name, part in value.items():
            yield Control(f"{key}.{own_name}", part.summary(), choice=label_of(part.kind))
            yield from _controls_inside(part, kinds, f"{key}.{own_name}")
        return
    control = Control(key, info.description or "")
    types = _alternatives(info.annotation)
    if Values in types:
        _offer_values(control, value, info, kinds)
    elif isinstance(value, Part):
        control.choice = label_of(value.kind)
        control.choices = kinds.instead_of(value, key)
        control.help = value.summary()
    elif bool in types:
        control.entry = "switch"
        control.value = bool(value)
    elif types - {NoneType} <= {int, float}:
        control.entry = "number" if float in types else "whole"
        control.value = value
        control.low = _bound(info, "ge", "gt")
        control.high = _bound(info, "le", "lt")
        control.cap = cap(name, float not in types)
        control.optional = info.default is None
    elif all(get_origin(each) is Literal for each in types - {NoneType}):
        words = [word for each in types - {NoneType} for word in get_args(each)] + [None] * (NoneType in types)
        control.choices = {"unset" if word is None else str(word): word for word in words}
        control.choice = "unset" if value is None else str(value)
    elif value and not isinstance(value, Settings):
        control.entry = "fixed"
        control.value = in_words(key, value)[:200]
    if control.entry or control.choice:
        yield control
    if isinstance(value, Settings):
        yield from _controls_inside(value, kinds, key)


def _controls_inside(settings: Settings, kinds: Kinds, key: str) -> Iterator[Control]:
    for name in _own_fields_first(type(settings)):
        if not (name == "kind" and isinstance(settings, Part)):
            yield from controls_of(settings, name, kinds, f"{key}.")


def _own_fields_first(cls: type[Settings]) -> list[str]:
    """What sets a part apart, such as ε, comes before what it inherits."""
    return sorted(
        cls.model_fields, key=lambda name: sum(name in getattr(base, "model_fields", ()) for base in cls.mro())
    )


def _offer_values(control: Control, value: Any, info: FieldInfo, kinds: Kinds) -> None:
    """A setting that is one number for everyone, a distribution, or perhaps "rest"."""
    control.choices = {ONE_NUMBER: info.default if isinstance(info.default, float) else 0.0}
    for allowed in (rule for rule in info.metadata if isinstance(rule, Within)):
        control.low = allowed.lowest
        control.high = allowed.highest
        control.choices |= {word: word for word in allowed.words}
    if info.default is None:
        control.choices["unset"] = None
    control.choices |= kinds.of_family(Values, control.key)
    if isinstance(value, int | float):
        control.choice = ONE_NUMBER
        control.entry = "number"
        control.value = value
    else:
        control.choice = label_of(value.kind) if isinstance(value, Part) else value or "unset"


def _alternatives(annotation: Any) -> set[Any]:
    return set(get_args(annotation)) if get_origin(annotation) in (Union, UnionType) else {annotation}


def _bound(info: FieldInfo, *names: str) -> float | None:
    return next((getattr(rule, name) for rule in info.metadata for name in names if hasattr(rule, name)), None)
