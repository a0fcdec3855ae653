"""The opinion loop as one would first write it in Mesa. It shares no code with recloop, and so checks it."""

import mesa
import numpy as np

ALPHA, BETA, GAMMA, EPSILON = 0.15, 0.7, 0.15, 0.05


class Reader(mesa.Agent):
    def __init__(self, model: mesa.Model, prejudice: float) -> None:
        super().__init__(model)
        self.prejudice = self.opinion = prejudice
        self.opinion_total = 0.0
        self.shown, self.clicks = {1: 0, -1: 0}, {1: 0, -1: 0}

    def recommend(self) -> int:
        shown, clicks = self.shown, self.clicks
        if shown[1] + shown[-1] == 1:
            return -1 if shown[1] else 1
        lead = clicks[1] * shown[-1] - clicks[-1] * shown[1]
        chance_of_plus = 0.5 if lead == 0 else 1 - EPSILON if lead > 0 else EPSILON
        return 1 if self.random.random() < chance_of_plus else -1

    def step(self) -> None:
        side = self.recommend()
        clicked = self.random.random() < (1 + self.opinion * side) / 2
        self.model.step_clicks += clicked
        self.model.opposed += self.opinion * side < 0
        self.opinion_total += self.opinion
        self.opinion = ALPHA * self.prejudice + BETA * self.opinion + GAMMA * side
        self.shown[side] += 1
        self.clicks[side] += clicked


def opinion_metrics(opinion: np.ndarray, prejudice: np.ndarray) -> dict[str, float]:
    mean = opinion.mean()
    gap = opinion - mean
    square = gap * gap
    variance, third, fourth = square.mean(), square @ gap / len(gap), square @ square / len(gap)
    return {
        "opinion_mean": mean,
        "opinion_variance": variance,
        "bimodality": (third**2 / variance + variance**2) / fourth,
        "more_extreme": np.count_nonzero(np.abs(opinion) > np.abs(prejudice)) / len(gap),
    }


class PerAgentLoop(mesa.Model):
    def __init__(self, prejudice: np.ndarray, seed: int = 0) -> None:
        super().__init__(rng=seed)
        Reader.create_agents(self, len(prejudice), prejudice.tolist())
        self.prejudice, self.all_clicks = prejudice, 0
        self.datacollector = mesa.DataCollector({"row": "row"})

    def step(self) -> None:
        self.step_clicks = self.opposed = 0
        self.agents.do("step")
        self.all_clicks += self.step_clicks
        users = len(self.agents)
        self.row = {
            "ctr": self.all_clicks / (users * self.steps),
            "hit_rate": self.step_clicks / users,
            "cross_cutting": self.opposed / users,
            **opinion_metrics(np.array(self.agents.get("opinion")), self.prejudice),
        }
        self.datacollector.collect(self)
