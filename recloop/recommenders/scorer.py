"""Recommenders that score the candidates, and show each user the best."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PrivateAttr

from recloop.core.errors import InputError
from recloop.core.kernels.compiled import threads
from recloop.core.kernels.factors import Factors, users_in_block
from recloop.core.world.candidates import Lists
from recloop.recommenders.base import PlatformView, Recommender
from recloop.recommenders.candidate_lists import best_of_lists
from recloop.recommenders.top_items import NO_KEYS, top_items

_LARGE_BLOCK = 8_192  # users, where all in a block get the same scores


class Scorer(Recommender):
    """A recommender that shows each user the candidates that it scores highest.

    Define `scores`, `score_pairs` or both. Where candidates are listed, as in a feed, `score_pairs` is far quicker.
    Ties are broken at random, and items that a user may not be shown are passed over.

    Example:
        ```python
        class MostClicked(recloop.Scorer):
            def scores(self, view, users):
                return view.history.times_clicked

        model = recloop.LoopModel(catalogue="synthetic", recommender=MostClicked)
        ```
    """

    def prepare(self, view: PlatformView) -> None:
        """Called once a step before any scores are asked for: the place to fit a model.

        Args:
            view: What the platform sees. Draw here any random numbers that all users share.
        """

    def scores(self, view: PlatformView, users: slice) -> NDArray:
        """Score every item for a block of users. It may be called several times in a step.

        Args:
            view: What the platform sees.
            users: The rows from `users.start` up to `users.stop`.

        Returns:
            Scores of shape (users in the block, view.items), or (view.items,) if all users have the same.
                An item that scores −inf is never shown, and NaN is refused.
        """
        if not self._defines("score_pairs"):
            raise NotImplementedError(f"{type(self).__name__} must define scores(self, view, users)")
        rows, items = np.indices((users.stop - users.start, view.items), np.int32)
        return self._checked_pairs(view, users.start + rows.ravel(), items.ravel()).reshape(items.shape)

    def score_pairs(self, view: PlatformView, users: NDArray, items: NDArray) -> NDArray:
        """Score pairs of a user and an item.

        Args:
            view: What the platform sees.
            users: The user of each pair, in rising order, shape (pairs,).
            items: The item of each pair, shape (pairs,).

        Returns:
            The scores, shape (pairs,).
        """
        scores = np.empty(len(users), np.float32)
        first = 0
        block = max(2, users_in_block(view.items))
        while first < len(users):
            rows = slice(int(users[first]), min(int(users[first]) + block, view.users))
            pairs = slice(first, int(np.searchsorted(users, users.dtype.type(rows.stop))))
            table = self._table_of_scores(view, rows)
            scores[pairs] = table[users[pairs] - rows.start, items[pairs]]
            if len(table) > 1 and table.strides[0] == 0:
                block = max(block, _LARGE_BLOCK)
            first = pairs.stop
        return scores

    def recommend(self, view: PlatformView) -> NDArray[np.int32]:
        """Call `prepare`, and return each user's best candidates, shape (view.users, view.slate_size)."""
        self.prepare(view)
        candidates = view.candidates
        if isinstance(candidates, Lists):
            return best_of_lists(view, candidates, self._checked_pairs(view, candidates.users, candidates.items))
        return self._best_of_all(view, view.slate_size)

    def _best_of_all(self, view: PlatformView, size: int) -> NDArray[np.int32]:
        """Where every eligible item is a candidate."""
        barred = view.history.ineligible
        if self.built_in_kind:
            return top_items(partial(self.scores, view), barred, size, self.tie_keys(view))
        # Code from elsewhere may not be safe on several threads.
        with threads(1):
            return top_items(partial(self._checked_scores, view), barred, size, self.tie_keys(view))

    def tie_keys(self, view: PlatformView) -> NDArray[np.uint64]:
        """A key for each item, by which ties among all items are broken; or none, if the earlier item may win."""
        return view.draws.keys("ties", view.step, view.items)

    def _defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Scorer, method)

    def _table_of_scores(self, view: PlatformView, users: slice) -> NDArray:
        # Each block of users gets a random stream of its own, or a generator would repeat itself for each.
        view = replace(view, draws=replace(view.draws, prefix=f"{view.draws.prefix}users from {users.start}: "))
        return np.broadcast_to(self.scores(view, users), (users.stop - users.start, view.items))

    def _checked_scores(self, view: PlatformView, users: slice) -> NDArray[np.float32]:
        return self._numbers(self._table_of_scores(view, users))

    def _checked_pairs(self, view: PlatformView, users: NDArray, items: NDArray) -> NDArray[np.float32]:
        if self.built_in_kind:
            return np.asarray(self.score_pairs(view, users, items), np.float32)
        scores = self.score_pairs(view, users, items)
        if np.shape(scores) != users.shape:
            raise InputError(f"{type(self).__name__}.score_pairs must return one score for each of {len(users)} pairs")
        return self._numbers(scores)

    def _numbers(self, scores: Any) -> NDArray[np.float32]:
        if np.isnan(scores).any():
            raise InputError(f"{type(self).__name__} returned a score that is not a number")
        return np.array(scores, np.float32, order="C")


class FactorScorer(Scorer):
    """Its scores are products of factors, which `prepare` puts in `_fit`."""

    _fit: Factors = PrivateAttr()

    def scores(self, view: PlatformView, users: slice) -> NDArray[np.float32]:
        return self._fit.rows(users)

    def score_pairs(self, view: PlatformView, users: NDArray, items: NDArray) -> NDArray[np.float32]:
        if type(self).scores is not FactorScorer.scores:  # a subclass has changed the scores
            return super().score_pairs(view, users, items)
        return self._fit.pairs(users, items)

    def tie_keys(self, view: PlatformView) -> NDArray[np.uint64]:
        """Fitted factors do not tie."""
        return NO_KEYS if self.built_in_kind else super().tie_keys(view)
