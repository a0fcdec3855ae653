"""What the likelihoods of a log and of a panel have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recloop.analyses.fit.rows import Rows
from recloop.analyses.fit.search import Parameter, Point
from recloop.analyses.fit.unknowns import Unknowns


class Forecasts(NamedTuple):
    user: NDArray
    expected: NDArray
    observed: NDArray


class Likelihood(ABC):
    observations: NDArray
    """How many each user has."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    @abstractmethod
    def parameters(self, unknowns: Unknowns) -> list[Parameter]:
        """All that the likelihood depends on."""

    @abstractmethod
    def untold(self) -> dict[str, str]:
        """The parameters that data of this shape could never tell, each with the reason."""

    @abstractmethod
    def log_by_user(self, unknowns: Unknowns, point: Point, training: NDArray | None = None) -> NDArray[np.float64]:
        """Every user's log-likelihood. Whatever is learned besides `point` comes from the `training` users."""

    @abstractmethod
    def prejudice_likelihood(self, unknowns: Unknowns, point: Point) -> NDArray[np.float64]:
        """(users, evenly spaced prejudices), each user's up to a factor."""

    @abstractmethod
    def forecasts(self, unknowns: Unknowns, point: Point, training: NDArray) -> Forecasts:
        """Each observation beside its forecast from the same user's earlier steps."""
