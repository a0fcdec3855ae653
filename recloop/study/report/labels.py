"""Metrics, keys and arms in plain words. Every report says them this way."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recloop.core.parts.part import Part
from recloop.core.parts.per_user_values import Values
from recloop.core.parts.settings import Settings, Table
from recloop.metrics.base import Metric
from recloop.scenario.dotted_keys import flatten
from recloop.scenario.field_types import FieldType, field_types_of
from recloop.scenario.schema import Scenario
from recloop.study.report.formatting import cell_text, listed, without_folders


@dataclass(frozen=True)
class MetricWords:
    title: str
    """For an axis or a heading."""
    name: str
    """For the middle of a sentence."""
    scale: str
    """What its values mean, to follow "It is". It may be empty."""
    running_total: bool
    """Whether its value at a step covers every step so far."""
    per_step: str = ""
    """For a running total: the metric that counts each step alone."""


def metric_words(metric: str, about: Table | None = None) -> MetricWords:
    """`about` is the metric's entry in a manifest, which alone can describe a user's own."""
    # Folders of format 1 kept only a title, and a built-in metric's present words are the better ones.
    kind = Metric.kinds.get(metric)
    is_built_in = kind and (not about or about.get("title") == kind.title)
    about = kind.described(metric) if kind and is_built_in else about or {}
    title: str = about.get("title") or metric
    name = about.get("plain_name") or title
    scale = about.get("scale_note", "")
    return MetricWords(title, name, scale, about.get("running_total", False), about.get("per_step_metric", ""))


def classes_at(table: str) -> dict[str, type[Settings]]:
    """By kind, the built-in classes that a dotted table can have. One without kinds is listed under ""."""
    fields = [FieldType(table=Scenario)]
    for name in table.split(".") if table else ():
        inner = [field_types_of(cls).get(name) for field in fields for cls in _kinds(field).values()]
        fields = list(filter(None, [*inner, *(field.named for field in fields)]))
    return {kind: cls for field in fields for kind, cls in _kinds(field).items()}


def _kinds(field: FieldType) -> Mapping[str, type[Settings]]:
    return field.family.kinds if field.family else {"": field.table} if field.table else {}


def key_words(key: str, settings: Sequence[Table] = ()) -> str:
    """A dotted key for the middle of a sentence: the `title` of its field, or else its name.

    Parts of two kinds may use one name for different things. `settings` says which kinds are in use.
    """
    table, _, name = key.rpartition(".")
    if name == "kind":
        return key_words(table)
    outermost = table.replace(".inner", "")
    flat = [pair for own in settings for pair in flatten(own).items()]
    in_use = {kind for path, kind in flat if path.replace(".inner", "") == f"{outermost}.kind"}
    classes = [cls for kind, cls in classes_at(table).items() if kind in in_use or not in_use]
    titles = [cls.model_fields[name].title for cls in classes if name in cls.model_fields]
    if title := next(filter(None, titles), None):
        return title
    own = {"sd": "spread", "path": "file"}.get(name, name.replace("_", " "))
    is_vague = name == "path" or any(issubclass(cls, Values) for cls in classes)  # such as the "low" of a prejudice
    return f"{own} of the {key_words(table)}" if is_vague else own


def symbol_or(words: str) -> str:
    """Of "exploration rate ε", the "ε"."""
    last = words.rpartition(" ")[2]
    return last if len(last) == 1 else words


def capitalised(words: str) -> str:
    """For the start of a sentence. A Greek letter is a symbol, and keeps its case."""
    return words[0].upper() + words[1:] if words[:1].isascii() and words else words


def part_words(key: str, table: Table, own: Sequence[Table] = ()) -> str:
    """A plain line on the part that `table` sets up at a dotted key, such as "recommender" or "opinion".

    A wrapper is introduced by what it wraps. `own` is a manifest's `own_parts`, which describe the user's classes.
    """
    kind = str(table.get("kind", ""))
    cls = classes_at(key).get(kind)
    if cls and issubclass(cls, Part):
        line = cls.summary()
    else:
        summaries = {part["kind"]: part.get("summary", "") for part in own}
        line = f"{without_folders(kind)}, the author’s own. {summaries.get(kind.rpartition(':')[2], '')}".strip()
    inner = table.get("inner")
    return f"{part_words(key, inner, own)} {line}" if isinstance(inner, dict) else line


def table_at(key: str, settings: Table) -> Table:
    """The table at a dotted key; empty if there is none."""
    for name in key.split("."):
        settings = found if isinstance(found := settings.get(name), dict) else {}
    return settings


def arm_words(arms: Mapping[str, Table], ignore: Collection[str] = (), own: Sequence[Table] = ()) -> dict[str, str]:
    """A plain line on what sets each arm apart, from its settings. `ignore` holds the keys that a sweep varies."""
    flat = {
        arm: {key: value for key, value in flatten(settings).items() if not _within(key, [*ignore, "record"])}
        for arm, settings in arms.items()
    }
    lines = {}
    for arm, keys in flat.items():
        if (twin := next(name for name, other in flat.items() if other == keys)) != arm:
            lines[arm] = f"The same settings as {twin}."
            continue
        telling = [key for key in keys if any(_tells_apart(key, keys, other) for other in flat.values())]
        kinds = [key.replace(".inner", "").removesuffix(".kind") for key in telling if key.endswith(".kind")]
        sentences = [
            f"{capitalised(key_words(key))}: " * (key != "recommender") + part_words(key, table_at(key, arms[arm]), own)
            for key in dict.fromkeys(kinds)
        ]
        if values := [setting_words(key, keys[key], [arms[arm]]) for key in telling if not key.endswith(".kind")]:
            sentences.append(f"{capitalised(listed(values, most=5))}.")
        lines[arm] = without_folders(" ".join(sentences)) or "The scenario's own settings."
    return lines


def _within(key: str, tables: Collection[str]) -> bool:
    return any(f"{key}.".startswith(f"{table}.") for table in tables)


def _tells_apart(key: str, own: Table, other: Table) -> bool:
    """Between parts of two kinds, the kind says it all."""
    kind = f"{key.rpartition('.')[0]}.kind"
    return own[key] != other.get(key) and (key == kind or own.get(kind) == other.get(kind))


def setting_words(key: str, value: Any, settings: Sequence[Table] = ()) -> str:
    if key == "changes" and value:
        return "; ".join(map(_change_words, value))
    if value in ([], {}):
        return f"no {key_words(key)}"
    written = json.dumps(value, ensure_ascii=False) if isinstance(value, bool | list) else cell_text(value)
    return f"{key_words(key, settings)} = {written if len(written) <= 60 else written[:60] + '…'}"


def _change_words(change: Table) -> str:
    settings = [setting_words(key, value) for key, value in flatten(change).items() if key != "step"]
    return f"after step {change['step']:,}, {listed(settings)}"
