"""The exposure reproduction's tables, as text for the page."""

import pandas as pd

from recloop.analyses.reproduce.claims import mean_text
from recloop.analyses.reproduce.exposure.claims import LOOP_CLAIMS
from recloop.analyses.reproduce.exposure.experiments import ARMS, METRICS, Loop
from recloop.study.statistics import holm, interval


def table_1(scores: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Batches; trained on": f"{cut}; {training}",
            "Poisson": mean_text(own["poisson"]),
            "Popularity": mean_text(own["popularity"]),
            "p": _p(float(interval(own["poisson"] - own["popularity"])["p"])),
            "New user or item": f"{own['new'].mean():.0%}",
        }
        for (cut, training), own in scores.groupby(["cut", "training"], sort=False)
    )


def outcomes(loop: Loop) -> pd.DataFrame:
    columns = {title: [mean_text(loop.outcome(metric)[arm]) for arm in ARMS] for metric, title in METRICS.items()}
    return pd.DataFrame({"Arm": list(ARMS.values()), **columns})


def differences(loop: Loop) -> pd.DataFrame:
    """Every arm against MF, and PEAR-MF against its control."""
    pairs = [*((arm, "mf") for arm in ARMS if arm != "mf"), ("pear_mf", "control")]
    rows = []
    for metric, title in METRICS.items():
        outcome = loop.outcome(metric)
        for arm, other in pairs:
            gap = outcome[arm] - outcome[other]
            cells = title, f"{ARMS[arm]} − {ARMS[other]}", mean_text(gap), float(interval(gap)["p"])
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


def _p(p: float) -> str:
    return "< 0.000001" if p < 1e-6 else f"{p:.6f}" if p < 1e-3 else f"{p:.3f}"
