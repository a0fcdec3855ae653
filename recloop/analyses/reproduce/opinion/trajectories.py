"""Figures 2–5: the click model, and single users followed step by step."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from recloop import theory
from recloop.analyses.reproduce.figure_layout import legend_below, panels
from recloop.analyses.reproduce.opinion.experiments import EVEN
from recloop.model.loop_model import LoopModel
from recloop.study.report.style import COLOURS, INK, MUTED

SIDES = {1: ("+1", COLOURS[0]), -1: ("−1", COLOURS[1])}
PREJUDICE = 0.3
STEPS = 1000
CANDIDATES = 200


@dataclass(frozen=True)
class Trajectories:
    """Arrays are (steps, users)."""

    epsilon: float
    opinion: NDArray
    stance: NDArray
    clicked: NDArray

    def typical(self, majority: int) -> int:
        """Of the users with this majority, the one with the median mean stance."""
        mean = self.stance.mean(axis=0)
        users = np.flatnonzero(mean * majority > 0)
        return int(users[np.argsort(mean[users])[len(users) // 2]])

    def convert(self) -> int:
        """Of the users with a +1 majority, the one who first went furthest the other way."""
        lead = self.stance.cumsum(axis=0)
        return int(np.where(lead[-1] > 0, lead.min(axis=0), np.inf).argmin())


def follow(epsilon: float) -> Trajectories:
    """A study keeps no log of each user's clicks, so these few are stepped through here."""
    model = LoopModel(
        {
            "steps": STEPS,
            "seed": 0,
            "users": {"count": CANDIDATES, "prejudice": PREJUDICE},
            "opinion": EVEN,
            "recommender": {"epsilon": epsilon},
            "record": {"metrics": [], "panel": 0},
        }
    )
    rows = []
    while model.running:
        opinion = model.users.opinion.copy()
        model.step()
        assert model.feedback is not None
        rows.append((opinion, model.feedback.stance[:, 0], model.feedback.clicked[:, 0]))
    return Trajectories(epsilon, *np.swapaxes(rows, 0, 1))


def click_model() -> Figure:
    figure, axes = panels(1, 1, 3.0, width=4.5)
    for side, (name, colour) in SIDES.items():
        axes.plot([-1, 1], theory.click_probability([-1, 1], side), color=colour, label=f"Article of stance {name}")
    axes.set(xlabel="Opinion", ylabel="Chance of a click")
    legend_below(figure, 2)
    return figure


def trajectory(runs: Trajectories, *views: tuple[str, int, int]) -> Figure:
    """One column for each view: its title, user and number of steps."""
    figure, grid = panels(2, len(views), 4.6, sharex="col", sharey="row")
    for (above, below), (title, user, steps) in zip(grid.T, views, strict=True):
        time = np.arange(steps)
        stance = runs.stance[:steps, user]
        clicked = runs.clicked[:steps, user]
        settings = PREJUDICE, EVEN["alpha"], EVEN["gamma"], runs.epsilon, np.sign(runs.stance[:, user].sum())
        for side, (name, colour) in SIDES.items():
            shown = stance == side
            above.plot(time[shown], 1.1 * stance[shown], "|", color=colour, markersize=5, markeredgewidth=0.6)
            with np.errstate(invalid="ignore"):
                ratio = (clicked * shown).cumsum() / shown.cumsum()
            below.plot(time, ratio, color=colour, linewidth=1.1, label=f"Stance {name}")
        above.plot(time, runs.opinion[:steps, user], color=INK, linewidth=0.7)
        below.plot(time, clicked.cumsum() / (time + 1), color=INK, label="Opinion; all clicks")
        above.axhline(theory.limit_opinion(*settings), color=MUTED, linestyle="--")
        below.axhline(theory.limit_ctr(*settings), color=MUTED, linestyle="--", label="Closed form")
        above.set(title=title)
        below.set(xlabel="Step", ylim=(-0.03, 1.03))
    grid[0, 0].set(ylabel="Opinion, and stances shown")
    grid[1, 0].set(ylabel="Click-through rate so far")
    legend_below(figure, 4)
    return figure
