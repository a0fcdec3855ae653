"""The platform's forecast of clicks on a shortlist: a logistic regression on its own log."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from recloop.core.kernels.sparse import from_pairs
from recloop.core.world.step_state import EMPTY, Feedback
from recloop.core.world.turnover import Turnover
from recloop.recommenders.base import PlatformView
from recloop.recommenders.reranking import depth

_FIRST_GUESS = (2.0, -0.6, 0.5, 0.5, 0.5, -3.0)  # one weight for each of the features, in their order
_MEMORY = 0.7  # the share of past evidence on the weights that is kept at each step
_SMOOTHING = 7  # showings at the overall click rate that each item and user is credited with


class _Rates:
    """Showings and clicks of each item, or of each user."""

    def __init__(self, count: int) -> None:
        self.shown = np.zeros(count)
        self.clicks = np.zeros(count)

    def add(self, owners: NDArray, clicked: NDArray) -> None:
        self.shown += np.bincount(owners, minlength=len(self.shown))
        self.clicks += np.bincount(owners, clicked, len(self.shown))

    def lead(self) -> NDArray:
        """Log odds of a click, less those over all."""
        overall = (self.clicks.sum() + 1) / (self.shown.sum() + 2)
        clicks = self.clicks + _SMOOTHING * overall
        return np.log(clicks / (self.shown + _SMOOTHING - clicks) * (1 - overall) / overall)


class ClickModel:
    def __init__(self, users: int, items: int) -> None:
        self.weights = np.array(_FIRST_GUESS)
        self._precision = np.zeros((len(self.weights),) * 2)
        self._items = _Rates(items)
        self._users = _Rates(users)
        self._passed = csr_array((users, items), dtype=np.float32)
        self._shortlist = np.full((users, 1), EMPTY, np.int32)

    def follow(self, turnover: Turnover) -> None:
        if rates := {"users": self._users, "items": self._items}.get(turnover.population):
            rates.shown = turnover.of_rows(rates.shown)
            rates.clicks = turnover.of_rows(rates.clicks)
        if turnover.population == "users":
            self._shortlist = turnover.of_rows(self._shortlist, EMPTY)
        self._passed = turnover.of_pairs(self._passed)

    def forecast(self, view: PlatformView, shortlist: NDArray[np.int32]) -> NDArray[np.float64]:
        """The chance of a click on each listed item; 0 in empty slots."""
        counts = view.history.times_rated
        self._shortlist = shortlist
        self._popularity = np.log((1 + counts) / (1 + counts.mean()))
        features = self._features(np.arange(view.users)[:, None], np.arange(shortlist.shape[1]))
        log_odds = sum(weight * feature for weight, feature in zip(self.weights, features, strict=True))
        return expit(log_odds) * (shortlist != EMPTY)

    def learn(self, feedback: Feedback) -> None:
        """From what was shown after the last forecast."""
        users, slots = np.nonzero(feedback.filled)
        items = feedback.items[users, slots]
        clicked = feedback.clicked[users, slots]
        # An outer wrapper may have shown items that were never on the list.
        positions = self._positions(feedback.items)[users, slots]
        if (listed := positions >= 0).any():
            features = np.broadcast_arrays(*self._features(users[listed], positions[listed]))
            self._update(np.array(features), clicked[listed])
        self._items.add(items, clicked)
        self._users.add(users, clicked)
        self._passed = self._passed + from_pairs(users[~clicked], items[~clicked], 1, self._passed.shape)

    def _features(self, users: NDArray, positions: NDArray) -> list[NDArray]:
        items = self._shortlist[users, positions]
        passed = self._passed[np.broadcast_to(users, items.shape).ravel(), items.ravel()].reshape(items.shape) > 0
        rates = self._items.lead()[items], self._users.lead()[users]
        return [np.ones(1), depth(positions), self._popularity[items], *rates, passed]

    def _positions(self, slate: NDArray) -> NDArray:
        """Where each shown item stood in its user's shortlist, or −1."""
        matches = (self._shortlist == column[:, None] for column in slate.T)
        return np.column_stack([np.where(match.any(axis=1), match.argmax(axis=1), -1) for match in matches])

    def _update(self, features: NDArray, clicked: NDArray) -> None:
        """The most probable weights, with the fading past as a normal prior.

        `einsum` and not `@`, whose sums depend on the number of BLAS threads.
        """
        from scipy.optimize import minimize  # slow to import, and seldom needed

        before = self.weights
        prior = _MEMORY * self._precision + np.eye(len(self.weights))

        def loss(weights: NDArray) -> tuple[float, NDArray]:
            log_odds = np.einsum("f,fn->n", weights, features)
            pull = prior @ (weights - before)
            misfit = (np.logaddexp(0, log_odds) - clicked * log_odds).sum()
            slope = np.einsum("fn,n->f", features, expit(log_odds) - clicked)
            return misfit + pull @ (weights - before) / 2, slope + pull

        self.weights = minimize(loss, before, jac=True, method="L-BFGS-B").x
        chance = expit(np.einsum("f,fn->n", self.weights, features))
        self._precision = prior + np.einsum("fn,gn->fg", features * (chance * (1 - chance)), features)
