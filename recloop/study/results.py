"""A finished study as its user holds it: the tables, and the report's figures."""

from pathlib import Path
from typing import TYPE_CHECKING

from recloop.study.stored_study import StoredStudy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(StoredStudy):
    """A result folder: its tables, each read on first use, and figures of them."""

    # The report's modules are imported on first use, so that reading tables does not wait for matplotlib.

    def figures(self) -> dict[str, "Figure"]:
        """The report's figures, by the names of their files."""
        from recloop.study.report.for_python import figures

        return figures(self)

    def plot(self, metric: str, against: str = "step") -> "Figure":
        """One metric with its 95% band, over time or against a swept key."""
        from recloop.study.report.for_python import plot

        return plot(self, metric, against)

    def latex(self, metric: str | None = None) -> str:
        """A LaTeX table of the headline metrics, or of one metric with its differences from the baseline."""
        from recloop.study.report.for_python import latex

        return latex(self, metric)

    def _repr_html_(self) -> str:
        from recloop.study.report.document import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        parts = {"title": self.manifest["title"], "arms": self.manifest["arms"], "sweep": list(self.manifest["sweep"])}
        parts |= {"replications": self.manifest["replications"], "failed": len(self.manifest["failures"])}
        described = ", ".join(f"{name}={value!r}" for name, value in parts.items() if value)
        return f"Results({described}, folder={str(self.folder)!r})"


def load(folder: str | Path) -> Results:
    """Open a result folder."""
    return Results(folder)
