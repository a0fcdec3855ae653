"""The moderated t-interval of Smyth, "Linear Models and Empirical Bayes Methods for Assessing Differential Expression
in Microarray Experiments": each world's noise is shrunk toward the others', as far as the worlds agree in it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

from recloop.analyses.sensitivity.comparison import Comparison
from recloop.study.statistics import t_margin

_FEWEST_DEGREES = 1e-6
_MOST_DEGREES = 1e6


def moderated(comparisons: list[Comparison], runs: int) -> list[Comparison]:
    """The same comparisons, each from so many `runs`, with moderated margins. One without noise stays as it is."""
    noisy = [number for number, comparison in enumerate(comparisons) if comparison.has_noise]
    if len(noisy) < 2:
        return comparisons
    degrees = runs - 1
    variances = (np.array([comparisons[number].margin for number in noisy]) / t_margin(1, degrees)) ** 2
    prior_variance, prior_degrees = fit_prior(variances, degrees)
    errors = np.sqrt((prior_degrees * prior_variance + degrees * variances) / (prior_degrees + degrees))
    total_degrees = min(prior_degrees + degrees, degrees * len(noisy))
    margins = dict(zip(noisy, t_margin(errors, total_degrees), strict=True))
    return [replace(each, margin=margins.get(number, each.margin)) for number, each in enumerate(comparisons)]


def fit_prior(variances: NDArray[np.float64], degrees: int) -> tuple[float, float]:
    """The scale and degrees of freedom of the true variances, from the moments of the logs of these estimates."""
    logs = np.log(variances) - _mean_log(degrees)
    excess = logs.var(ddof=1) - _variance_of_log(degrees)
    if excess <= _variance_of_log(_MOST_DEGREES):  # they differ no more than estimates of one variance would
        return float(variances.mean()), _MOST_DEGREES
    prior_degrees = brentq(lambda guess: _variance_of_log(guess) - excess, _FEWEST_DEGREES, _MOST_DEGREES)
    return float(np.exp(logs.mean() + _mean_log(prior_degrees))), prior_degrees


def _mean_log(degrees: float) -> float:
    """Of a χ² variable over its degrees of freedom."""
    return digamma(degrees / 2) - np.log(degrees / 2)


def _variance_of_log(degrees: float) -> float:
    return float(polygamma(1, degrees / 2))
