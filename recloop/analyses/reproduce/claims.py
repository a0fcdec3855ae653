"""A paper's claim, set beside what we measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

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


def number(value: float, spec: str = ".3f") -> str:
    return format(value, spec).replace("-", "−")
