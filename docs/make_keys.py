"""Writes reference/keys.md from the settings classes: `python docs/make_keys.py`."""

from collections.abc import Iterator
from pathlib import Path

from recloop.core.parts.part import Part
from recloop.scenario.listing import TABLES, keys_of, kinds_of

HEAD = """# Scenario keys

Look up any key of a scenario file here, with its default. `recloop list TABLE` prints the same in the terminal.
[Write a scenario](../how-to/scenarios.md) shows how keys combine.

Each heading is a table of the file, such as `[users]`. There are three exceptions. The keys under *study* and
*run* stand at the top of the file. The kinds under *values* are the ways to give each user or item its own number.

<!-- Written by docs/make_keys.py. -->"""


def _table(keys: list[tuple[str, str, str]]) -> Iterator[str]:
    if keys:
        rows = (f"| `{key}` | `{default}` | {about} |" for key, default, about in keys)
        yield "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows])


def _blocks() -> Iterator[str]:
    yield HEAD
    for name, cls in TABLES.items():
        yield f"## {name}"
        shared = list(keys_of(cls))
        yield from _table(shared)
        for kind, member in kinds_of(cls) if issubclass(cls, Part) else ():
            yield f"**`{kind}`**: {member.summary()}"
            yield from _table([key for key in keys_of(member) if key not in shared])


def page() -> str:
    return "\n\n".join(_blocks()) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent / "reference" / "keys.md").write_text(page(), encoding="utf-8")
