"""A population as a step left it, from which to tell what was done to it before the next."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recloop.core.world.population import Population
from recloop.core.world.users import RATES, WEIGHTS

_SET_FROM_OUTSIDE = ("prejudice", "opinion", *WEIGHTS, *RATES, "taste", "cuts", "stance", "traits", "genres")


@dataclass
class PopulationState:
    ever: int
    count: int
    serials_apart: NDArray | None
    columns: dict[str, Any]

    @classmethod
    def of(cls, members: Population) -> "PopulationState":
        names = [name for name in (*_SET_FROM_OUTSIDE, *members.declared) if name in members.stores]
        held = {name: members.stores[name].values for name in names}
        columns = {name: values.copy() if _can_be_edited(values) else values for name, values in held.items()}
        return cls(members.ever, len(members), members.serials_apart, columns)

    @property
    def serials(self) -> NDArray:
        return np.arange(self.count) if self.serials_apart is None else self.serials_apart

    def has_same_rows(self, members: Population) -> bool:
        return (members.ever, len(members)) == (self.ever, self.count)

    def departed(self, members: Population) -> NDArray:
        """The serial numbers of those who were there, and are not now."""
        return self.serials[members.rows_of(self.serials) < 0]

    def edited_rows(self, members: Population, column: str) -> NDArray:
        """The present rows, newcomers apart, whose value in this column is not what it was."""
        now = members.stores[column].values
        before = self.columns[column]
        if now is before:
            return np.arange(0)
        if not self.has_same_rows(members):
            stayed = members.rows_of(self.serials) >= 0
            now = now[: stayed.sum()]
            before = before[stayed] if np.ndim(before) else before
        is_a_number = now == now
        differs = (now != before) & is_a_number
        return np.flatnonzero(differs.any(axis=tuple(range(1, differs.ndim))))


def _can_be_edited(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.flags.writeable
