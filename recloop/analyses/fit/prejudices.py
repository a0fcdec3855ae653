"""The distribution of prejudices, from how likely each user's data are under each of a row of prejudices.

The weights are fitted with a free share at each prejudice, since a wrong shape would pass for influence. A beta
distribution is fitted afterwards, as a summary.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import betainc

from recloop.analyses.fit.search import LogLikelihood, Parameter, Point, Search

SHAPE = (Parameter("users.prejudice.a", -4, 6, 0.0), Parameter("users.prejudice.b", -4, 6, 0.0))
"""The beta distribution's parameters, as logarithms."""

_EDGES = np.linspace(0, 1, 201)
_SETTLED = 1e-4
_MOST_ROUNDS = 100


def candidates(count: int) -> NDArray[np.float64]:
    return np.linspace(-1, 1, count)


def best_shares(likelihood: NDArray, start: NDArray | None = None) -> NDArray[np.float64]:
    """The shares of the prejudices that make the data most likely. `likelihood` is (users, prejudices).

    This is Newton's method with shares kept from going negative (Kim, Carbonetto, Stephens and Anitescu's mix-SQP).
    """
    users, count = likelihood.shape
    shares = np.full(count, 1 / count) if start is None else start + 1e-9
    for _ in range(_MOST_ROUNDS):
        shares = shares * ((1 / (likelihood @ shares)) @ likelihood) / users  # a step of EM revives a share near 0
        mixed = likelihood @ shares
        ratios = likelihood / mixed[:, None]
        curvature = ratios.T @ ratios
        slope = ratios.sum(axis=0) - users
        curvature[np.diag_indices(count)] *= 1 + 1e-8
        curvature[np.diag_indices(count)] += 1e-8 * users
        root = cholesky(curvature, check_finite=False)
        target = root @ shares + solve_triangular(root, slope, trans="T", check_finite=False)
        step = nnls(root, target, maxiter=100 * count)[0] - shares
        if slope @ step < _SETTLED:
            break
        step *= 0.999  # so that nobody's data become impossible
        while np.log1p(ratios @ step).sum() - users * step.sum() < 0 and np.abs(step).max() > 1e-12:
            step /= 2
        shares = shares + step
    return shares / shares.sum()


@cache
def _interpolation(count: int) -> NDArray[np.float64]:
    """From values at `count` prejudices to values at the middles of many narrow cells."""
    return CubicSpline(np.linspace(0, 1, count), np.eye(count))((_EDGES[1:] + _EDGES[:-1]) / 2)


def beta_log_likelihood(likelihood: NDArray) -> LogLikelihood:
    def log_by_user(point: Point) -> NDArray[np.float64]:
        a, b = (np.exp(point[each.name]) for each in SHAPE)
        weights = np.diff(betainc(a, b, _EDGES)) @ _interpolation(likelihood.shape[1])
        return np.log(np.maximum(likelihood @ weights, 1e-12))

    return log_by_user


@dataclass(frozen=True)
class Prejudices:
    shares: NDArray[np.float64]
    """At evenly spaced prejudices from −1 to 1."""
    beta: Search
    beta_fits: bool

    @classmethod
    def fitted(cls, likelihood: NDArray) -> "Prejudices":
        """The beta distribution fits unless free shares do better by the Bayesian information criterion."""
        users = len(likelihood)
        shares = best_shares(likelihood)
        beta = Search(beta_log_likelihood(likelihood), SHAPE, {each.name: each.start for each in SHAPE}).maximise()
        further_parameters = max(np.count_nonzero(shares > 0.1 / users) - 1 - len(SHAPE), 2)
        gain = np.log(likelihood @ shares).sum() - beta.log_likelihood
        return cls(shares, beta, bool(2 * gain < further_parameters * np.log(users)))
