"""Opening the user's files, with one clear line for each way in which that fails."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, SupportsIndex, TextIO

from recloop.core.errors import InputError
from recloop.data.tables.selection import Selection


@dataclass(frozen=True)
class Reading:
    """What the user has said about how a file is written. None leaves it to the file to show."""

    prefix: str = ""  # of the keys that messages name, such as "network."
    encoding: str | None = None
    header: bool | None = None
    comments: bool | None = None
    sheet: str | None = None
    selection: Selection | None = None  # None where the user has no such keys, so that no message offers them

    @classmethod
    def from_keys(cls, prefix: str, **keys: Any) -> Self:
        """`keys` are the fields of this class and of `Selection`, side by side as in a scenario."""
        selecting = {name: keys.pop(name, None) for name in ("skip_rows", "skip_columns", "repeats")}
        return cls(prefix, selection=Selection(prefix, **selecting), **keys)

    def key(self, name: str) -> str:
        return self.prefix + name


@contextmanager
def open_text(path: Path, reading: Reading) -> Iterator[TextIO]:
    """Open plain or gzipped text. Decoding is lazy, so its faults are caught around the caller's block."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        "".encode(reading.encoding or "utf-8")
    except LookupError:
        raise InputError(f"{path}: `{reading.key('encoding')}` names no known encoding: {reading.encoding!r}") from None
    try:
        with opener(path, "rt", encoding=reading.encoding or "utf-8-sig") as text:
            yield text
    except UnicodeError:
        raise _not_text(path, reading) from None
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from None


def opening_of(path: Path, reading: Reading) -> str:
    """The start of a text file, by which its format is known."""
    with open_text(path, reading) as text:
        opening = text.read(20_000)
    if "\0" in opening:
        raise _not_text(path, reading)
    return opening


def _not_text(path: Path, reading: Reading) -> InputError:
    return InputError(
        f"{path}: is not {reading.encoding or 'UTF-8'} text; save it as UTF-8 text, "
        f'or set `{reading.key("encoding")}` (such as "cp1252" or "utf-16")'
    )


def unreadable(path: Path, error: Exception, kind: str = "text") -> InputError:
    if not path.exists():
        return InputError(f"{path}: no such file")
    if path.is_dir():
        return InputError(f"{path}: is a folder; name a file in it")
    return InputError(f"{path}: cannot be read as {kind}: {' '.join(str(error).split())[:200]}")


def some(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, for a message."""
    shown = [repr(str(value)[:40]) for value, _ in zip(values, range(limit + 1), strict=False)]
    return ", ".join(shown[:limit] + ["..."] * (len(shown) > limit))


def counted(count: SupportsIndex, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
