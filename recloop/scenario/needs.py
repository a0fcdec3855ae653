"""Whether a scenario's parts get what they need from each other."""

from collections.abc import Iterator
from typing import Any

from recloop.core.parts.outline import Outline
from recloop.core.parts.part import Part


def unmet_needs(scenario: Any, outline: Outline) -> Iterator[tuple[str, str]]:
    """For each need that the outline does not meet, the dotted key at fault and a message."""
    parts = [(prefix, table) for prefix, table in scenario.tables() if isinstance(table, Part)]
    parts += [(f"{name}.", process) for name, process in scenario.all_processes().items()]
    for prefix, part in parts:
        for name, key in part.needed().items():
            if outline.has(name):
                continue
            message = f"needs {name}, {_where_from(name, scenario)}"
            if name in part.family.needs:  # no other kind would do either
                yield prefix.rstrip("."), message
            else:
                yield prefix + key, f"{getattr(part, key)} {message}"


def _where_from(name: str, scenario: Any) -> str:
    for table, part in scenario:
        if not isinstance(part, Part):
            continue
        if name in part.provides:
            return f"which [{table}] does not give as it is set"
        if kinds := [f'"{kind}"' for kind, cls in part.kinds.items() if name in cls.provides]:
            choices = " or ".join(filter(None, [", ".join(kinds[:-1]), kinds[-1]]))
            return f"and so a {table} of kind {choices}"
    return "which no part provides"
