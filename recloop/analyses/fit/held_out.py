"""How well each rule forecasts users whom it was not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recloop.analyses.fit.likelihood import Forecasts, Likelihood
from recloop.analyses.fit.maximum_likelihood import NO_INFLUENCE, NO_MOVEMENT, maximum_likelihood
from recloop.analyses.fit.panel import Panel
from recloop.analyses.fit.search import Point
from recloop.analyses.fit.unknowns import DISPERSION, TAIL, Unknowns
from recloop.study.statistics import t_margin

STILL = "opinions never move"
DRIFTING = "opinions drift at random"
_ONE_IN = 4
_LEAST_GAIN = np.log(20)  # of log-likelihood, over all held-out users: "strong evidence" on Kass and Raftery's scale
_MOST_ROWS = 400_000


@dataclass(frozen=True)
class HeldOut:
    trained: int
    scores: pd.DataFrame
    """The log-likelihood of each held-out user under the fitted rule, the others, and the baselines."""
    observations: int
    forecasts: dict[str, Forecasts]
    """Of the fitted rule and of `STILL`."""

    def gain(self, model: str, over: str) -> tuple[float, float, float]:
        """In log-likelihood for each 1,000 observations, with a 95% interval over users."""
        gains = (self.scores[model] - self.scores[over]) * 1000 * len(self.scores) / self.observations
        margin = float(t_margin(gains.sem(), len(gains) - 1))
        return gains.mean(), gains.mean() - margin, gains.mean() + margin

    def beats(self, model: str, other: str) -> bool:
        """By more than chance, and by enough to matter."""
        return self.gain(model, other)[1] > 0 and (self.scores[model] - self.scores[other]).sum() > _LEAST_GAIN

    def table(self) -> pd.DataFrame:
        rows = [(name, self.scores[name].sum() / self.observations, *self.gain(name, STILL)) for name in self.scores]
        return pd.DataFrame(rows, columns=["model", "log_likelihood", "gain", "low", "high"])


def hold_out(likelihood: Likelihood, rules: Sequence[Unknowns], best: Point) -> HeldOut:
    """Fit each rule to three users in four, and score it on the fourth. The spread of eagerness is `best`'s."""
    if (sample := likelihood.rows.sample(_MOST_ROWS)) is not likelihood.rows:
        likelihood = type(likelihood)(sample)
    # Dealt out in order of how much is known of them, so that both groups have people who can be forecast.
    shuffled = np.random.default_rng(1).permutation(sample.users)
    best_known_first = shuffled[np.argsort(-likelihood.observations[shuffled], kind="stable")]
    training = np.ones(sample.users, bool)
    training[best_known_first[1::_ONE_IN]] = False

    models: dict[str, tuple[Unknowns, Point]] = {each.name: (each, {}) for each in rules}
    models[STILL] = rules[0].without_rule(), NO_MOVEMENT
    if isinstance(likelihood, Panel):
        models[DRIFTING] = rules[0].without_rule(), NO_INFLUENCE
    eagerness = {name: best[name] for name in (DISPERSION, TAIL) if name in best}
    scores = {}
    forecasts = {}
    for name, (unknowns, fixed) in models.items():
        point = maximum_likelihood(likelihood, unknowns, fixed | eagerness, training=training, quick=True).point
        scores[name] = likelihood.log_by_user(unknowns, point, training)[~training]
        if name in (rules[0].name, STILL):
            everyone = likelihood.forecasts(unknowns, point, training)
            forecasts[name] = Forecasts(*(column[~training[everyone.user]] for column in everyone))
    return HeldOut(int(training.sum()), pd.DataFrame(scores), int(likelihood.observations[~training].sum()), forecasts)
