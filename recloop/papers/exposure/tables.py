"""The exposure reproduction's tables, as text for the page."""

import pandas as pd
from numpy.typing import ArrayLike

from recloop.papers.claims import number
from recloop.papers.exposure.claims import LOOP_CLAIMS
from recloop.papers.exposure.experiments import ARMS, METRICS, Loop
from recloop.study.statistics import holm, interval


def table_1(scores: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Batches": cut,
            "Trained on": training,
            "Poisson": _with_margin(own["poisson"], 4),
            "Popularity": _with_margin(own["popularity"], 4),
            "p": _p(float(interval(own["poisson"] - own["popularity"])["p"])),
            "New user or item": f"{own['new'].mean():.0%}",
        }
        for (cut, training), own in scores.groupby(["cut", "training"], sort=False)
    )


def outcomes(loop: Loop) -> pd.DataFrame:
    columns = {
        title: [_with_margin(loop.outcome(metric)[arm], _digits(metric)) for arm in ARMS]
        for metric, title in METRICS.items()
    }
    return pd.DataFrame({"Arm": list(ARMS.values()), **columns})


def differences(loop: Loop) -> pd.DataFrame:
    """Every arm against MF, and PEAR-MF against its control."""
    pairs = [*((arm, "mf") for arm in ARMS if arm != "mf"), ("pear_mf", "control")]
    rows = []
    for metric, title in METRICS.items():
        outcome = loop.outcome(metric)
        for arm, other in pairs:
            gap = outcome[arm] - outcome[other]
            cells = title, f"{ARMS[arm]} − {ARMS[other]}", _with_margin(gap, _digits(metric)), float(interval(gap)["p"])
            rows.append(cells)
    table = pd.DataFrame(rows, columns=["Metric", "Arms", "Difference", "p"])
    return table.assign(p=[_p(p) for p in holm(table["p"])])


def where_claims_hold(loops: list[Loop]) -> pd.DataFrame:
    rows = []
    for claim in LOOP_CLAIMS:
        finding = claim.finding(loops)
        words = dict.fromkeys(finding.holds, "holds") | dict.fromkeys(finding.reversed, "reversed")
        labels = [loop.protocol.label for loop in loops]
        rows.append({"Claim": claim.claim} | {label: words.get(label, "unclear") for label in labels})
    return pd.DataFrame(rows)


def _digits(metric: str) -> int:
    return 0 if metric == "coverage" else 3


def _with_margin(samples: ArrayLike, digits: int) -> str:
    level = interval(samples)
    return f"{number(float(level['mean']), f',.{digits}f')} ± {level['high'] - level['mean']:.{digits}f}"


def _p(p: float) -> str:
    return "< 0.000001" if p < 1e-6 else f"{p:.6f}" if p < 1e-3 else f"{p:.3f}"
