"""A paper's claim, set beside what we measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from numpy.typing import ArrayLike

from recloop.study.report.formatting import with_margin
from recloop.study.statistics import interval

SIGNIFICANCE = 0.05


class Verdict(StrEnum):
    REPLICATES = "replicates"
    DEPENDS = "depends"
    DOES_NOT_REPLICATE = "does not replicate"


@dataclass(frozen=True)
class Claim:
    claim: str
    paper: str
    measured: str
    verdict: Verdict
    rule: str


def by_cases(passed: Iterable[bool]) -> Verdict:
    """A claim replicates if every case passes, does not if none does, and otherwise depends."""
    cases = list(passed)
    if not any(cases):
        return Verdict.DOES_NOT_REPLICATE
    return Verdict.REPLICATES if all(cases) else Verdict.DEPENDS


def mean_text(samples: ArrayLike, signed: bool = False) -> str:
    """The mean ± its 95% margin."""
    level = interval(samples)
    return with_margin(level["mean"], level["high"], signed)
