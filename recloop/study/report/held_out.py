"""How well the people of a file match its held-out rows, as every report and terminal summary shows it."""

from collections.abc import Iterable

import pandas as pd

from recloop.core.parts.settings import Table
from recloop.data.files import counted
from recloop.study.plan import Plan
from recloop.study.report.formatting import cell_text, listed, with_margin
from recloop.study.report.page import Block, Details, Grid, Heading

_MOST_TABLES = 12
_SPLITS = {"latest": "the latest", "random": "chosen at random"}
_VERDICTS = {"better": "better", "worse": "worse", "unclear": "not clearly different"}


class HeldOutChecks:
    """`checks` has each condition's name and its `held_out` of the manifest, or None. Equal checks are shown once."""

    def __init__(self, checks: Iterable[tuple[str, Table | None]]) -> None:
        self._checks: dict[str, Table] = {}
        for name, check in checks:
            if check and check not in self._checks.values():
                self._checks[name] = check

    @classmethod
    def of_plan(cls, plan: Plan) -> "HeldOutChecks":
        """For a report that has no stored study."""
        return cls(zip((condition.arm for condition in plan.conditions), plan.held_out_checks, strict=True))

    def warnings(self) -> list[str]:
        """What a report leads with."""
        unchecked = [name for name, check in self._checks.items() if not check["measures"]]
        failed = [name for name, check in self._checks.items() if check["measures"] and not _won(check)]
        warnings = {
            f"The simulated people{self._of(failed)} beat the plain baselines in no measure on held-out rows of the "
            "file. What follows may say nothing about the real people.": failed,
            f"The file is too small to check the simulated people{self._of(unchecked)} on held-out rows.": unchecked,
        }
        return [text for text, names in warnings.items() if names]

    def lines(self) -> list[str]:
        """For a terminal, besides the warnings."""
        return [
            f"On {counted(check['rows'], 'held-out row')}, the simulated people{self._of([name])} beat the plain "
            f"baselines in {_won(check)} of {counted(len(check['measures']), 'measure')}."
            for name, check in list(self._checks.items())[:_MOST_TABLES]
            if _won(check)
        ]

    def blocks(self) -> list[Block]:
        tables = [self._table(name, check) for name, check in self._checks.items() if check["measures"]]
        blocks: list[Block] = [Heading("How well the people match the file"), *tables[:1]]
        if others := tables[1:_MOST_TABLES]:
            blocks.append(Details("In other conditions", others))
        return blocks if tables else []

    def _of(self, names: list[str]) -> str:
        return f" of {listed(names, most=3)}" if len(self._checks) > 1 else ""

    def _table(self, name: str, check: Table) -> Grid:
        rows = []
        for measure in check["measures"]:
            for number, baseline in enumerate(measure["baselines"]):
                lead = measure["people"] - baseline["value"]
                margin = float("nan") if baseline["margin"] is None else baseline["margin"]
                rows.append(
                    {
                        "Measure": "" if number else measure["title"],
                        "People": "" if number else cell_text(measure["people"]),
                        "Baseline": f"{baseline['name']}: {cell_text(baseline['value'])}",
                        "People are": f"{_VERDICTS[baseline['verdict']]} ({with_margin(lead, lead + margin, True)})",
                    }
                )
        caption = (
            f"The people{self._of([name])} were fitted without {counted(check['rows'], 'row')} of "
            f"{counted(check['users'], 'user')} ({_SPLITS[check['split']]}), and tested on those. "
            "In brackets: people less baseline, ± its 95% margin."
        )
        return Grid(pd.DataFrame(rows), caption)


def _won(check: Table) -> int:
    """The number of measures in which the people clearly beat every baseline."""
    return sum(all(own["verdict"] == "better" for own in measure["baselines"]) for measure in check["measures"])
