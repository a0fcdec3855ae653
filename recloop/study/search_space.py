"""One searched or sampled key as a line from 0 to 1."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_DIGITS = 3


@dataclass(frozen=True)
class Numbers:
    low: float
    high: float
    log: bool = False
    whole: bool = False

    def at(self, fraction: float) -> float:
        """The value this far along, as a person would type it."""
        if self.log:
            value = self.low * (self.high / self.low) ** fraction
        else:
            value = self.low + fraction * (self.high - self.low)
        if self.whole:
            return round(value)
        return float(min(max(float(f"{value:.{self._digits}g}"), self.low), self.high))

    @property
    def _digits(self) -> int:
        """More where the ends agree in their first digits."""
        size = max(abs(self.low), abs(self.high))
        width = self.high - self.low
        return _DIGITS + (max(0, int(math.log10(size / width))) if width else 0)

    def coordinates(self, value: float) -> list[float]:
        """How far along a value is."""
        low, value, high = np.log([self.low, value, self.high]) if self.log else (self.low, value, self.high)
        return [(value - low) / (high - low)]

    def between(self, first: float, second: float, fraction: float) -> float:
        (start,) = self.coordinates(first)
        (end,) = self.coordinates(second)
        return self.at(start + fraction * (end - start))


@dataclass(frozen=True)
class Choices:
    """A choice is drawn as its position in the list."""

    count: int

    def at(self, fraction: float) -> int:
        return min(int(fraction * self.count), self.count - 1)

    def coordinates(self, value: int) -> list[float]:
        """A coordinate for each choice, so that all are equally far apart."""
        return [float(value == choice) for choice in range(self.count)]

    def between(self, first: int, second: int, fraction: float) -> int:
        return first


Space = dict[str, Numbers | Choices]


def drawn_at(space: Space, fractions: NDArray) -> dict[str, float]:
    return {key: axis.at(float(fraction)) for (key, axis), fraction in zip(space.items(), fractions, strict=True)}


def coordinate_rows(space: Space, settings: list[dict]) -> NDArray:
    """A row of coordinates for each setting."""
    return np.array([[x for key, axis in space.items() for x in axis.coordinates(drawn[key])] for drawn in settings])
