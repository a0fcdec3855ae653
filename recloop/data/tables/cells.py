"""One column of a file, as text that remembers its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.files import some
from recloop.data.tables.selection import Selection, disagreeing

NUMBER = r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
GAP = r"|[Nn]/?[Aa]|[Nn][Aa][Nn]"
MISSING = r"(?i)|n/?a|#n/a|nan|null|none|-"
is_number = re.compile(NUMBER).fullmatch

_MOST_VALUES_OFFERED = 5


@dataclass(frozen=True)
class Cells:
    source: str
    name: str
    text: pa.Array | pa.ChunkedArray
    places: NDArray
    unit: str  # what `places` holds: line, row or node
    column: str | None = None  # what the user calls their column, if they are one column of a table
    selection: Selection | None = None

    def matches(self, pattern: str) -> NDArray[np.bool_]:
        return np.asarray(pc.match_substring_regex(self.text, f"^(?:{pattern})$"))

    def where(self, kept: NDArray[np.bool_]) -> "Cells":
        return self if kept.all() else replace(self, text=self.text.filter(kept), places=self.places[kept])

    def mean_any_of(self, values: Sequence[float | str]) -> NDArray[np.bool_]:
        """Which cells hold one of these values, in any letter case and any spelling of a number."""
        meanings = {_meaning(str(value)) for value in values}
        if not meanings:
            return np.zeros(len(self.text), bool)
        return self.are_among([text for text in self.text.unique().to_pylist() if _meaning(text) in meanings])

    def are_among(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        return np.asarray(pc.is_in(self.text, pa.array(texts, pa.string())))

    def refuse(self, bad: NDArray[np.bool_], cause: str, skippable: bool = False, otherwise: str = "") -> None:
        """Stop if any cell is bad, saying how many are and which is the first.

        If the cell is blank or `skippable`, the message offers to leave out such rows. It ends with `otherwise`.
        """
        if not bad.any():
            return
        at = int(bad.argmax())
        place = f"{self.unit} {self.places[at]}"
        if bad.sum() > 1:
            place = f"{bad.sum():,} of {len(bad):,} {'values' if self.column is None else 'rows'}, from {place}"
        value = self.text[at].as_py()
        fault = f"{some([value])} {cause}" if value else "is blank"
        offer = self._offer_to_skip(bad) if skippable or not value else ""
        if not value and not offer:
            is_empty_column = len(bad) > 1 and bad.all()
            fault += "; the whole column is empty" if is_empty_column else f"; fill it in or remove the {self.unit}"
        raise InputError(f"{self.source}, {place}: {self.name} {fault}{offer}{otherwise}")

    def _offer_to_skip(self, bad: NDArray[np.bool_]) -> str:
        values = self.text.filter(bad).unique()
        if self.selection is None or self.column is None or bad.all() or len(values) > _MOST_VALUES_OFFERED:
            return ""
        return f"; to leave out such rows, set {self.selection.skipping_rows(self.column, values.to_pylist())}"

    def refuse_other_values(self, index: NDArray, values: NDArray) -> None:
        """These cells are ids, and `index` numbers them. An id may come again only with the same values."""
        differs = disagreeing(index, values)
        if differs.any():
            at = int(differs.argmax())
            first = int((index == index[at]).argmax())
            fix = f"set {self.selection.combining('mean', 'first', 'last')}" if self.selection else "keep one of them"
            raise InputError(
                f"{self.source}: has rows that disagree for {len(np.unique(index[differs])):,} of its "
                f"{index.max() + 1:,} {self.name}s, such as {some([self.text[at]])} "
                f"on {self.unit}s {self.places[first]} and {self.places[at]}; {fix}"
            )


def _meaning(text: str) -> float | str:
    if re.fullmatch(r"[0-9]{1,40}", text):
        return int(text)  # a float would round a long id
    return float(text.replace(",", ".").replace("−", "-")) if is_number(text) else text.casefold()
