"""How well simulated people replay impressions that their fit has not seen. Results are plain data."""

import numpy as np
from numpy.typing import NDArray

from recloop.catalogues.fitted.click_chance import LogFit
from recloop.catalogues.held_out_check import measure
from recloop.core.parts.settings import Table

_OVERALL = "the log's click rate"


def replay_check(fit: LogFit) -> Table:
    """In the form of `RatingsFile.held_out_check`."""
    shown = fit.held_out
    return {
        "split": "latest" if shown.time is not None and len(np.unique(shown.time)) > 1 else "random",
        "rows": len(shown),
        "users": len(np.unique(shown.user)),
        "settled_by": "impressions",
        "measures": _measures(fit) if shown.clicked.any() else [],
    }


def _measures(fit: LogFit) -> list[Table]:
    """The baselines are click rates of the impressions that were not held out."""
    shown = fit.held_out
    chances = fit.known.replay(shown)
    overall = np.full(len(shown), fit.known_rates[0])
    guesses = {_OVERALL: overall}
    groupings = {"click_rate": ("the click rate", np.zeros(len(shown), int))}
    if shown.slot is not None:
        guesses["each slot's click rate"] = fit.known_rates.take(shown.slot, mode="clip")
        groupings["slot_click_rate"] = ("each slot's click rate", shown.slot)

    squares = {name: np.square(guess - shown.clicked) for name, guess in guesses.items()}
    title = "Error of the chances of held-out clicks (Brier score)"
    measures = [measure("brier", title, "lower", np.square(chances - shown.clicked), squares, shown.user)]

    def miss(guess: NDArray, groups: NDArray) -> NDArray:
        """One value, since it is no mean over users, and so has no margin."""
        return np.abs(np.bincount(groups, guess - shown.clicked)).sum(keepdims=True) / shown.clicked.sum()

    for name, (what, groups) in groupings.items():
        title = f"Error of {what} when held-out impressions are replayed (as a share of it)"
        measures.append(measure(name, title, "lower", miss(chances, groups), {_OVERALL: miss(overall, groups)}))
    return measures
