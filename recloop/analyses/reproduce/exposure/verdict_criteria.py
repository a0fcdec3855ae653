"""How the exposure paper's claims are judged, when it leaves part of the protocol open."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recloop.analyses.reproduce.claims import SIGNIFICANCE, Verdict
from recloop.study.statistics import holm, interval

METHOD = (
    "Each claim names differences that should have a certain sign. Under one protocol it holds if all of them do, "
    "and is reversed if any has the other sign, by paired t-tests over the repeats "
    f"(p < {SIGNIFICANCE}, Holm-corrected for the number of protocols). It replicates if it holds under our default "
    "protocol and no variation reverses it, does not replicate if it holds under none, and otherwise depends. "
    "Arms are compared by their means over the rounds, or by their final Gini. Measured figures are for the default."
)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    holds: list[str]
    reversed: list[str]
    protocols: int

    def __str__(self) -> str:
        return f"Holds under {len(self.holds)} of {self.protocols} protocols; reversed under {len(self.reversed)}."


def judge(differences: dict[str, pd.DataFrame]) -> Judgement:
    """For each protocol, the default first: repeats by differences, each of which the claim says is positive."""
    tests = [interval(samples) for samples in differences.values()]
    means, p = (np.array([test[name] for test in tests]) for name in ("mean", "p"))
    clear = np.apply_along_axis(holm, 0, p) < SIGNIFICANCE
    signs = np.sign(means) * clear
    holds = signs.min(axis=1) > 0
    reverses = signs.min(axis=1) < 0
    if holds[0] and not reverses.any():
        verdict = Verdict.REPLICATES
    else:
        verdict = Verdict.DEPENDS if holds.any() else Verdict.DOES_NOT_REPLICATE
    names = np.array(list(differences))
    return Judgement(verdict, names[holds].tolist(), names[reverses].tolist(), len(names))
