"""The opinion paper's simulations. Each is one user, so one run holds thousands, with settings dealt out in turn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recloop import theory
from recloop.analyses.reproduce.workspace import Workspace
from recloop.core.kernels.keyed_draws import Draws
from recloop.core.parts.settings import Table
from recloop.study.statistics import t_margin

EPSILON = 0.05
RANDOM = 0.5
EPSILONS = [0.001, 0.0025, 0.005, 0.0075, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5]
EVEN = {"alpha": 0.15, "gamma": 0.15}
"""The user of Figures 3–6."""
STUBBORN = {"alpha": 0.2, "gamma": 0.1}
"""The user of Figures 7–9 and 11."""
LEANING = 0.33
_PREJUDICES = 21


@dataclass(frozen=True)
class Simulations:
    """Tables with one row per simulation: its settings, its outcome, and what the closed forms predict."""

    random: pd.DataFrame
    """Figure 6, left."""
    even: pd.DataFrame
    """Figure 6, right."""
    stubborn: pd.DataFrame
    """Figures 7 and 9."""
    population: pd.DataFrame
    """Figure 8."""
    exploration: pd.DataFrame
    """Figure 11."""
    simplex: pd.DataFrame
    """Figures 10, 12 and 13."""

    def by_weights(self, prejudice: float) -> pd.DataFrame:
        """One row for each point of the simplex."""
        own = self.simplex[self.simplex["prejudice"] == prejudice]
        points = own.groupby(["alpha", "gamma"], as_index=False).agg(
            ctr=("ctr", "mean"), ctr_error=("ctr", "sem"), plus=("plus", "mean"), count=("plus", "size")
        )
        points["ctr_margin"] = t_margin(points.pop("ctr_error"), points["count"] - 1)
        points["discrepancy"] = theory.discrepancy(points["alpha"], points["gamma"], EPSILON)
        return points


def simulate(space: Workspace, each: int) -> Simulations:
    """`each` is the number of simulations of a setting: 1,000 in the paper, and a tenth of that in Figure 11."""

    def study(name: str, title: str, steps: int, users: Table, weights: Table, sweep: Table) -> pd.DataFrame:
        scenario = {
            "title": title,
            "steps": steps,
            "users": users,
            "opinion": weights,
            "record": {"every": steps, "metrics": ["ctr"], "panel": 0},
            "sweep": {"recommender.epsilon": [EPSILON]} | sweep,
        }
        return _with_theory(space.study(name, scenario).users, weights)

    grid = {"count": _PREJUDICES * each, "prejudice": {"kind": "grid", "points": _PREJUDICES}}
    both = study("figure-6", "Figure 6", 1000, grid, EVEN, {"recommender.epsilon": [RANDOM, EPSILON]})
    stubborn = study("figures-7-9", "Figures 7 and 9", 5000, grid, STUBBORN, {})
    population = study("figure-8", "Figure 8", 5000, {"count": each, "prejudice": {"kind": "uniform"}}, STUBBORN, {})
    leaning = {"count": each // 10, "prejudice": LEANING}
    exploration = study("figure-11", "Figure 11", 5000, leaning, STUBBORN, {"recommender.epsilon": EPSILONS})
    points = simplex_points()
    everyone = {"count": len(points["alpha"]) * each}
    prejudices = {"users.prejudice": [0.0, LEANING]}
    simplex = study("figures-10-12-13", "Figures 10, 12 and 13", 1000, everyone, points, prejudices)

    baseline = exploration[exploration["epsilon"] == RANDOM]
    exploration["distortion"] = exploration["average_opinion"] - baseline["average_opinion"].mean()
    exploration["gain"] = exploration["ctr"] - baseline["ctr"].mean()
    random = both["epsilon"] == RANDOM
    return Simulations(both[random], both[~random], stubborn, population, exploration, simplex)


def simplex_points() -> Table:
    """The appendix's 116 users: 66 on a grid of spacing 0.1, and 50 drawn uniformly."""
    grid = [(alpha / 10, gamma / 10) for alpha in range(11) for gamma in range(11 - alpha)]
    drawn = Draws(0).generator("simplex").dirichlet(np.ones(3), 50)[:, :2]
    alpha, gamma = np.vstack([grid, drawn]).T
    return {"alpha": alpha.tolist(), "gamma": gamma.tolist()}


def _with_theory(users: pd.DataFrame, weights: Table) -> pd.DataFrame:
    users = users.rename(columns={"recommender.epsilon": "epsilon"})
    for name, values in weights.items():
        users[name] = np.take(np.atleast_1d(values), users["user"], mode="wrap")
    users["plus"] = users["average_stance"] > 0
    users["majority"] = np.where(users["plus"], 1, -1)
    settings = [users[name] for name in ("prejudice", "alpha", "gamma", "epsilon", "majority")]
    return users.assign(limit_opinion=theory.limit_opinion(*settings), limit_ctr=theory.limit_ctr(*settings))
