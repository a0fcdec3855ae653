"""All that is costly in a fitted truth. It depends on the file alone, so a study makes it once."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.catalogues.fitted.choice_signal import ChoiceSettings, fit_choices, tuned_settings
from recloop.catalogues.fitted.rating_signal import fit_ratings, tuned_penalty
from recloop.catalogues.held_out_rows import Split, is_rated, split
from recloop.core.kernels.factors import Factors

_TYPICAL_PAIRS = 10_000
_NO_SPREAD = 1e-6


@dataclass(frozen=True)
class Signals:
    """The two signals have a mean of 0 for each user, and a variance of 1 over all pairs.

    The last factor of each is the same for every user.
    """

    rating: Factors
    choice: Factors
    user_level: NDArray
    """The stars by which each user rates higher than most."""
    choice_spread: float
    """The standard deviation of the choice signal as log odds."""
    unrated_pairs: NDArray
    """Shape (2, pairs)."""

    def of(self, users: NDArray, items: NDArray) -> NDArray[np.float64]:
        """Shape (pairs, 3): the rating signal, the choice signal and the user's level."""
        return np.column_stack(
            [self.rating.pairs(users, items), self.choice.pairs(users, items), self.user_level[users]]
        )

    def typical_pairs(self) -> tuple[NDArray, NDArray]:
        """Users and items at random among the pairs that can be shown, which are those without a rating."""
        return self.unrated_pairs[0], self.unrated_pairs[1]


@dataclass(frozen=True)
class Tuning:
    penalty: float | None
    """None where all ratings are alike, as in a log of clicks."""
    choices: ChoiceSettings

    def fit(self, ratings: csr_array, rng: np.random.Generator) -> Signals:
        """The signals of these ratings, which may be any part of the file."""
        if self.penalty is None:
            rating = Factors(np.zeros((ratings.shape[0], 1)), np.zeros((ratings.shape[1], 1)))
            user_level = _level_from_activity(ratings)
        else:
            model = fit_ratings(ratings, self.penalty, rng)
            rating = model.factors
            user_level = model.user_bias
        choice, choice_spread = standardised(fit_choices(ratings, self.choices, rng))
        return Signals(standardised(rating)[0], choice, user_level, choice_spread, _unrated_pairs(ratings))


@dataclass(frozen=True)
class FileFit:
    """A fifth of the file is held out for the check, and a fifth of the rest for validation: to tune and calibrate."""

    tuning: Tuning
    signals: Signals
    """Of the whole file."""
    rows: Split
    known_signals: Signals
    """Of `rows.known`. Neither they nor the tuning have seen `rows.held_out`."""
    validation_signals: NDArray
    """As from `Signals.of`, for validation rows, by a fit that had not seen them."""
    validation_ratings: NDArray


def fit_file(ratings: csr_array, times: NDArray | None) -> FileFit:
    rng = np.random.default_rng(0)
    rows = split(ratings, times, rng)
    validation = split(rows.known, rows.known_times, rng)
    penalty = tuned_penalty(validation, rng) if np.ptp(ratings.data) else None
    tuning = Tuning(penalty, tuned_settings(validation, rows.known, rng))
    unseen = validation.held_out.at_most(_TYPICAL_PAIRS, rng)
    return FileFit(
        tuning=tuning,
        signals=tuning.fit(ratings, rng),
        rows=replace(rows, known_times=None),  # every run is sent this, and none needs the times
        known_signals=tuning.fit(rows.known, rng),
        validation_signals=tuning.fit(validation.known, rng).of(unseen.user, unseen.item),
        validation_ratings=unseen.rating,
    )


def _unrated_pairs(ratings: csr_array) -> NDArray:
    """A sample of them, or of all pairs if next to none is unrated."""
    pairs = np.random.default_rng(0).integers(ratings.shape, size=(_TYPICAL_PAIRS, 2)).T
    unrated = ~is_rated(ratings, *pairs)
    return pairs[:, unrated] if unrated.any() else pairs


def _level_from_activity(clicks: csr_array) -> NDArray:
    """Four times the clicks give one star more, and so twice the chance. The rest is put down to being shown more."""
    level = np.log2(1 + np.diff(clicks.indptr)) / 2
    return level - level.mean()


def standardised(factors: Factors) -> tuple[Factors, float]:
    """With the standard deviation that they had. The personal factors of users and items also get the same size."""
    users = factors.users.astype(float)
    items = factors.items - factors.items.mean(axis=0, dtype=float)
    spread = float(np.sqrt(abs(np.sum((users.T @ users / len(users)) * (items.T @ items / len(items))))))
    items *= 1 / spread if spread > _NO_SPREAD else 0
    user_size, item_size = (np.linalg.norm(side[:, :-1]) / np.sqrt(len(side)) for side in (users, items))
    balance = np.sqrt(item_size / user_size) if min(user_size, item_size) > _NO_SPREAD else 1
    users[:, :-1] *= balance
    items[:, :-1] /= balance
    return Factors(users, items), spread
