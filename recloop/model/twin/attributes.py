"""The plain attributes that a user's code keeps on the model and its agents, and how the twin gets its own copies."""

import copy
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import ismethod
from typing import Any

from mesa.discrete_space import Cell, DiscreteSpace

_IMMUTABLE = bool | int | float | str | None


class OwnAttributes:
    """Finds the attributes that were assigned between two steps. The twin never shares one with the model."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._noted: list[tuple[Any, dict[str, Any]]] = []
        self._assigned: dict[tuple[Any, str], None] = {}

    def note(self) -> None:
        holders = [self._model, *self._model.agent_registry.others.values()]
        self._noted = [(holder, self._attributes_of(holder)) for holder in holders]

    def assigned(self, member: Any, name: str) -> None:
        """Members say so themselves, as there may be too many to look through."""
        self._assigned[member, name] = None

    def hand_over(self, twin_of: Callable[[Any], Any], counterparts: Callable[[], dict[int, Any]]) -> None:
        """All are copied with one memo, so that a grid and the cells that its agents hold still belong together."""
        cells = self._cells_of(twin_of(self._model))
        for holder, before in self._noted:
            for name, value in self._attributes_of(holder).items():
                if name not in before or not _same(value, before[name]):
                    self.assigned(holder, name)
        assigned = self._assigned
        self._assigned = {}
        memo = cache(lambda: counterparts() | cells)
        for holder, name in assigned:
            if name in vars(holder) and (twin := twin_of(holder)) is not None:
                value = vars(holder)[name]
                if ismethod(value) and id(value.__self__) not in memo() and hasattr(twin, name):
                    continue  # a callback to an onlooker, which is watching the model and not its twin
                if isinstance(value, Cell) and id(value) in cells and value is getattr(holder, "cell", None):
                    _move(twin, name, cells[id(value)])
                    continue
                with suppress(TypeError):  # such as an open file, to which the twin must not write
                    vars(twin)[name] = value if isinstance(value, _IMMUTABLE) else copy.deepcopy(value, memo())

    def _cells_of(self, twin_model: Any) -> dict[int, Cell]:
        """The twin's cell for each cell of a Mesa space that both have already."""
        spaces = {name: held for name, held in self._noted[0][1].items() if isinstance(held, DiscreteSpace)}
        return {
            id(cell): vars(twin_model)[name][cell.coordinate]
            for name, space in spaces.items()
            if name in vars(twin_model)
            for cell in space
        }

    def _attributes_of(self, holder: Any) -> dict[str, Any]:
        built_in = self._model.built_in_attributes if holder is self._model else ()
        return {name: value for name, value in vars(holder).items() if name not in built_in}


def _same(value: Any, before: Any) -> bool:
    """Numbers and text go by value, since pickling does not keep their identity."""
    return value is before or (type(value) is type(before) and isinstance(value, _IMMUTABLE) and value == before)


def _move(agent: Any, name: str, cell: Cell) -> None:
    """An agent that was just copied in names its cell, but is not yet listed in it."""
    if agent.cell is not None and agent not in agent.cell.agents:
        vars(agent)[name] = None
    agent.cell = cell
