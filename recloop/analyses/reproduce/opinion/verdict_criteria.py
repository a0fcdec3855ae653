"""How the opinion paper's claims are judged. It reads them off plots, so each rule says what that takes."""

from dataclasses import dataclass

import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from recloop.analyses.reproduce.claims import SIGNIFICANCE, Claim, by_cases
from recloop.study.report.formatting import size_with_margin
from recloop.study.statistics import t_margin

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


def matches(gaps: pd.DataFrame, tolerance: float, cases: str) -> Check:
    """`gaps` has a row for each of the `cases`: its simulated `mean` less the prediction, and that mean's `margin`."""
    sizes = gaps["mean"].abs()
    passed = sizes <= tolerance
    return Check(
        passed.tolist(),
        f"{passed.sum()} of {len(sizes)} {cases} match; the largest gap is {_largest(gaps)}.",
        f"The simulated mean is within {tolerance} of the prediction, for each of the {len(sizes)} {cases}.",
    )


def _largest(gaps: pd.DataFrame) -> str:
    worst = gaps.iloc[gaps["mean"].abs().argmax()]
    return size_with_margin(worst["mean"], worst["mean"] + worst["margin"])


def group_means(values: pd.Series, by: pd.Series | pd.Index | list[pd.Series]) -> pd.DataFrame:
    """The `mean` of each group, its 95% `margin`, and the group's `size`."""
    groups = values.groupby(by).agg(["mean", "sem", "size"])
    return groups.assign(margin=t_margin(groups["sem"], groups["size"] - 1))


def share_text(share: float, runs: int) -> str:
    """With Wilson's 95% interval."""
    low, high = stats.binomtest(round(share * runs), runs).proportion_ci(method="wilson")
    return f"{share:.1%} ({low:.1%} to {high:.1%})"


def groups_match(simulations: pd.DataFrame, measured: str, predicted: str, tolerance: float) -> Check:
    """A group shares its settings and its majority. Rare groups are reported but not judged.

    They are mostly simulations on their way to the other majority, which the closed forms exclude (equation 8).
    """
    groups = majority_groups(simulations.assign(gap=simulations[measured] - simulations[predicted]), "gap")
    common = groups["share"] >= COMMON
    check = matches(groups[common], tolerance, "groups")
    rare = "" if common.all() else f" Rare groups are off by up to {_largest(groups[~common])}."
    scope = f" A group is one prejudice and majority; one with under {COMMON:.0%} of its prejudice's runs is rare."
    return Check(check.passed, check.measured + rare, check.rule + scope + " Rare groups are not judged.")


def majority_groups(simulations: pd.DataFrame, column: str) -> pd.DataFrame:
    """The mean of `column` for each setting and majority, and that majority's share of the setting."""
    setting = ["alpha", "prejudice"]
    groups = group_means(simulations[column], [simulations[key] for key in (*setting, "majority")])
    return groups.assign(share=groups["size"] / groups.groupby(setting)["size"].transform("sum"))


def trend(x: ArrayLike, y: ArrayLike, sign: int, between: str) -> Check:
    result = stats.pearsonr(stats.rankdata(x), stats.rankdata(y))  # Spearman's, which gains an interval this way
    low, high = result.confidence_interval()
    estimate = f"{result.statistic:.3f} ({low:.3f} to {high:.3f})".replace("-", "−")
    return Check(
        [bool(result.statistic * sign > 0 and result.pvalue < SIGNIFICANCE)],
        f"Rank correlation of {between}: {estimate}.",
        f"The rank correlation of {between} is {'positive' if sign > 0 else 'negative'}, with p < {SIGNIFICANCE}.",
    )
