"""Recommenders of people: whom a user who has dropped a tie should listen to next."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from recloop.core.parts.part import Part
from recloop.core.world.step_state import Feedback
from recloop.core.world.ties import Ties
from recloop.recommenders.base import PlatformView
from recloop.recommenders.feedback_routing import Learner, teach_held
from recloop.recommenders.side_counts import CountsSides


class LinkRecommender(Part, Learner):
    """Suggests people from what the platform can see: ties and clicks, but no opinions.

    Define `suggest`, and name the class under `rewiring.recommender` in a scenario.

    Example:
        ```python
        class MostClicks(recloop.LinkRecommender):
            def suggest(self, view, ties, seekers):
                keenest = np.argsort(-view.user_columns.clicks)[:20]
                return np.tile(keenest, (len(seekers), 1))
        ```
    """

    of_platform: ClassVar[bool] = True

    def suggest(self, view: PlatformView, ties: Ties, seekers: NDArray) -> NDArray:
        """Suggest people to those who want to replace a tie.

        Args:
            view: What the platform sees.
            ties: Row u of the sparse `ties.matrix` has those whom user u listens to.
            seekers: The rows of the users who want a new tie, shape (seekers,).

        Returns:
            Rows of users, best first, shape (seekers, any). Each seeker takes the first stranger, if there is one.
        """
        raise NotImplementedError(f"{type(self).__name__} must define suggest(self, view, ties, seekers)")

    def learn(self, view: PlatformView, feedback: Feedback) -> None:
        """Called after each step, with the platform's `view` and the step's `feedback`, as `Recommender.learn` is."""
        if type(self).learn is LinkRecommender.learn:
            teach_held(self, view, feedback)


class RandomLinks(LinkRecommender, kind="random"):
    """Anyone, at random."""

    candidates: int = Field(20, ge=1, le=1000, description="How many people are drawn for each new tie.")

    def suggest(self, view: PlatformView, ties: Ties, seekers: NDArray) -> NDArray:
        return view.generator("link candidates").integers(view.users, size=(len(seekers), self.candidates))


class FriendsOfFriends(RandomLinks, kind="friends_of_friends"):
    """The end of a random walk of two ties, which favours people with many friends in common."""

    def suggest(self, view: PlatformView, ties: Ties, seekers: NDArray) -> NDArray:
        rng = view.generator("link candidates")
        degree = ties.degree
        people = np.repeat(seekers[:, None], self.candidates, axis=1)
        for _ in range(2):
            going_on = degree[people] > 0
            here = people[going_on]
            people[going_on] = ties.matrix.indices[ties.matrix.indptr[here] + rng.integers(degree[here])]
        return people


class SimilarClicks(RandomLinks, CountsSides, kind="similar_clicks"):
    """Of some people drawn at random, the one whose clicks are most like the user's, by cosine."""

    def learn(self, view: PlatformView, feedback: Feedback) -> None:
        if not view.rated:
            self.side_counts().add(feedback)

    def suggest(self, view: PlatformView, ties: Ties, seekers: NDArray) -> NDArray:
        people = super().suggest(view, ties, seekers)
        clicks = view.history.ratings.sign() if view.rated else csr_array(np.column_stack(self.side_counts().clicks))
        own = clicks[seekers]
        length = np.sqrt(clicks.power(2).sum(axis=1))
        overlap = np.column_stack([own.multiply(clicks[column]).sum(axis=1) for column in people.T])
        likeness = overlap / np.maximum(length[people], 1)
        return np.take_along_axis(people, np.argsort(-likeness, axis=1, kind="stable"), axis=1)
