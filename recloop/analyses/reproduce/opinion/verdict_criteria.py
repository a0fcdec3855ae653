"""How the opinion paper's claims are judged. It reads them off plots, so each rule says what that takes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from recloop.analyses.reproduce.claims import SIGNIFICANCE, Claim, by_cases, number

OPINION_TOLERANCE = 0.02
CTR_TOLERANCE = 0.01  # 1% of each one's range: about the width of a plotted line
NEARLY_ALL = 0.95
COMMON = 0.1

METHOD = (
    "Each claim is checked case by case. It replicates if every case passes, does not replicate if none does, and "
    "otherwise depends. A mean matches a closed form if it is within 1% of the quantity's range: "
    f"{OPINION_TOLERANCE} for opinions and {CTR_TOLERANCE} for click-through rates. A group is the runs with one "
    f"prejudice and majority. If it has under {COMMON:.0%} of that prejudice's runs it is rare, and is reported but "
    "not judged."
)


@dataclass(frozen=True)
class Check:
    passed: list[bool]
    measured: str
    rule: str

    def of(self, claim: str, paper: str) -> Claim:
        return Claim(claim, paper, self.measured, by_cases(self.passed), self.rule)

    def __and__(self, other: "Check") -> "Check":
        return Check(self.passed + other.passed, f"{self.measured} {other.measured}", f"{self.rule} {other.rule}")


def matches(gaps: ArrayLike, tolerance: float, cases: str) -> Check:
    """`gaps` are simulated means less their predictions, one for each of the `cases`."""
    sizes = np.abs(gaps)
    passed = sizes <= tolerance
    return Check(
        passed.tolist(),
        f"{passed.sum()} of {len(sizes)} {cases} match; the largest gap is {number(sizes.max())}.",
        f"The simulated mean is within {tolerance} of the prediction, for each of the {len(sizes)} {cases}.",
    )


def groups_match(simulations: pd.DataFrame, measured: str, predicted: str, tolerance: float) -> Check:
    """A group shares its settings and its majority. Rare groups are reported but not judged.

    They are mostly simulations on their way to the other majority, which the closed forms exclude (equation 8).
    """
    groups = majority_groups(simulations.assign(gap=simulations[measured] - simulations[predicted]), "gap")
    common = groups["share"] >= COMMON
    check = matches(groups["mean"][common], tolerance, "groups")
    rare = f" Rare groups are off by up to {number(groups['mean'][~common].abs().max())}." * (not common.all())
    scope = f" A group is one prejudice and majority; one with under {COMMON:.0%} of its prejudice's runs is rare."
    return Check(check.passed, check.measured + rare, check.rule + scope + " Rare groups are not judged.")


def majority_groups(simulations: pd.DataFrame, column: str) -> pd.DataFrame:
    """The mean of `column` for each setting and majority, and that majority's share of the setting."""
    setting = ["alpha", "prejudice"]
    groups = simulations.groupby([*setting, "majority"])[column].agg(["mean", "size"])
    return groups.assign(share=groups["size"] / groups.groupby(setting)["size"].transform("sum"))


def trend(x: ArrayLike, y: ArrayLike, sign: int, between: str) -> Check:
    result = stats.spearmanr(x, y)
    return Check(
        [bool(result.statistic * sign > 0 and result.pvalue < SIGNIFICANCE)],
        f"Rank correlation of {between}: {number(result.statistic, '.2f')}.",
        f"The rank correlation of {between} is {'positive' if sign > 0 else 'negative'}, with p < {SIGNIFICANCE}.",
    )
