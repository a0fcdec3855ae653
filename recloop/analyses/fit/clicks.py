"""The likelihood of a log of clicks.

Given the weights and a prejudice, what a user was shown fixes their whole path of opinions, and so the chance of each
of their clicks. The prejudice is unknown, so the log is replayed for each of a row of candidates.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recloop.analyses.fit.evidence import Evidence, Forecasts
from recloop.analyses.fit.fused import Likelihood, chance_of, fused_likelihood, rescale
from recloop.analyses.fit.prejudices import best_shares, candidates
from recloop.analyses.fit.replay import Replay, slates_of
from recloop.analyses.fit.rows import Rows, Step
from recloop.analyses.fit.search import Parameter, Point
from recloop.analyses.fit.unknowns import ANCHORING, POSITION_BIAS, TIES, Unknowns
from recloop.core.kernels.compiled import kernel, span

_BLOCK = 1024  # users, so that their opinions under every prejudice stay in the cache


@kernel
def _take_in(chance: NDArray, clicked: NDArray, filled: NDArray, relative: NDArray, log_scale: NDArray) -> None:
    """Multiply the likelihood by that of one step."""
    for user in span(0, len(clicked)):
        product = relative[user]
        for slot in span(0, clicked.shape[1]):
            if filled[user, slot]:
                for candidate in range(len(product)):
                    product[candidate] *= chance_of(clicked[user, slot], chance[user, candidate, slot])
                log_scale[user] += rescale(product, len(product))


class Clicks(Evidence):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self.observations = np.diff(rows.starts)
        # The more clicks, the more sharply they place a prejudice.
        clicks_each = rows.columns["clicked"].sum() / rows.users
        self.candidates = candidates(24 if clicks_each < 100 else 48)
        self._shares: NDArray | None = None

    def parameters(self, unknowns: Unknowns) -> list[Parameter]:
        of_opinions = [each for each in unknowns.of_opinions() if each.name != TIES]
        return of_opinions + unknowns.of_clicks(float(self.rows.columns["clicked"].mean()))

    def untold(self) -> dict[str, str]:
        slot = self.rows.columns.get("slot")
        reasons = {}
        if slot is None or slot.min() == slot.max():
            reasons[POSITION_BIAS] = "the log has no slots" if slot is None else "every item is in the same slot"
        if self.rows.lengths.max() <= 2:
            reasons[ANCHORING] = "nobody has more than two steps, and until the third the opinion is the prejudice"
        return reasons

    def scores(self, unknowns: Unknowns, point: Point, training: NDArray | None = None) -> NDArray[np.float64]:
        likelihood, scale = self._likelihood(unknowns, point)
        return np.log(likelihood @ self._best_shares(likelihood, training)) + scale

    def prejudice_likelihood(self, unknowns: Unknowns, point: Point) -> NDArray[np.float64]:
        return self._likelihood(unknowns, point).relative

    def forecasts(self, unknowns: Unknowns, point: Point, training: NDArray) -> Forecasts:
        """The chance of each click, given the same user's earlier steps."""
        shares = self._best_shares(self._likelihood(unknowns, point).relative, training)
        pieces = []
        for users, steps in self._blocks:
            belief = np.tile(shares, (len(users), 1))
            unused_scale = np.zeros(len(users))
            for step, chance in self._replay(unknowns, point, steps):
                filled = step.filled
                clicked = step.columns["clicked"]
                belief = belief[: len(chance)]
                forecast = np.einsum("uc,ucs->us", belief / belief.sum(axis=1, keepdims=True), chance)
                pieces.append((users[np.nonzero(filled)[0]], forecast[filled], clicked[filled]))
                _take_in(chance, clicked, filled, belief, unused_scale)
        return Forecasts(*map(np.concatenate, zip(*pieces, strict=True)))

    def _best_shares(self, likelihood: NDArray, training: NDArray | None) -> NDArray[np.float64]:
        learned_from = likelihood if training is None else likelihood[training]
        self._shares = shares = best_shares(learned_from, self._shares)
        # A new user may have a prejudice that nobody so far had.
        return shares if training is None else (len(learned_from) * shares + 1 / len(shares)) / (len(learned_from) + 1)

    def _likelihood(self, unknowns: Unknowns, point: Point) -> Likelihood:
        fused = fused_likelihood(self.rows, *unknowns.parts(point), self.candidates)
        return fused or self.replayed_likelihood(unknowns, point)

    def replayed_likelihood(self, unknowns: Unknowns, point: Point) -> Likelihood:
        found = Likelihood(np.empty((self.rows.users, len(self.candidates))), np.empty(self.rows.users))
        for users, steps in self._blocks:
            relative = np.ones((len(users), len(self.candidates)))
            log_scale = np.zeros(len(users))
            for step, chance in self._replay(unknowns, point, steps):
                _take_in(chance, step.columns["clicked"], step.filled, relative, log_scale)
            found.relative[users], found.log_scale[users] = relative, log_scale
        return found

    @cached_property
    def _blocks(self) -> list[tuple[NDArray[np.intp], list[Step]]]:
        return list(self.rows.blocks(_BLOCK))

    def _replay(self, unknowns: Unknowns, point: Point, steps: list[Step]) -> Iterator[tuple[Step, NDArray]]:
        """Each step with its chances, (users, candidates, slots). To the rules, each candidate is another user."""
        (rule, response) = unknowns.parts(point)
        count = len(self.candidates)
        prejudice = np.tile(self.candidates, len(steps[0].filled))
        users = Replay(prejudice, prejudice, rule, response)
        for step in steps:
            slates = slates_of(step, copies=count)
            users.keep_first(len(slates.items))
            chance: NDArray = users.click_chances(slates).reshape(len(step.filled), count, -1)
            if "slot" in step.columns:
                chance = chance * response.attention_to(np.maximum(step.columns["slot"], 1))[:, None]
            yield step, chance
            users.live_through(slates)
