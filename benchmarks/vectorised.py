"""The opinion loop in plain, vectorised NumPy, with the same state and metrics."""

import numpy as np

from benchmarks.per_agent import ALPHA, BETA, EPSILON, GAMMA, opinion_metrics


class VectorisedLoop:
    def __init__(self, prejudice: np.ndarray, seed: int = 0) -> None:
        self.rng, self.steps, self.all_clicks = np.random.default_rng(seed), 0, 0
        self.prejudice, self.opinion, self.opinion_total = prejudice, prejudice.copy(), np.zeros(len(prejudice))
        self.shown_plus, self.clicks_plus, self.clicks_minus = np.zeros((3, len(prejudice)), np.int32)
        self.rows: list[dict[str, float]] = []

    def step(self) -> None:
        users = len(self.opinion)
        if self.steps == 1:
            plus = self.shown_plus == 0
        else:
            lead = self.clicks_plus * (self.steps - self.shown_plus) - self.clicks_minus * self.shown_plus
            plus = self.rng.random(users, np.float32) < 0.5 + (0.5 - EPSILON) * np.sign(lead)
        side = 2.0 * plus - 1
        agreement = self.opinion * side
        clicked = self.rng.random(users, np.float32) < (1 + agreement) / 2
        self.opinion_total += self.opinion
        self.opinion = ALPHA * self.prejudice + BETA * self.opinion + GAMMA * side
        self.shown_plus += plus
        self.clicks_plus += clicked & plus
        self.clicks_minus += clicked & ~plus
        self.steps += 1
        clicks = np.count_nonzero(clicked)
        self.all_clicks += clicks
        self.row = {
            "ctr": self.all_clicks / (users * self.steps),
            "hit_rate": clicks / users,
            "cross_cutting": np.count_nonzero(agreement < 0) / users,
            **opinion_metrics(self.opinion, self.prejudice),
        }
        self.rows.append(self.row)
