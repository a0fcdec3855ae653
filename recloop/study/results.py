"""A finished study as its user holds it: the tables, and the report's figures."""

from pathlib import Path
from typing import TYPE_CHECKING

from recloop.study.stored_study import StoredStudy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(StoredStudy):
    """A finished study, as `recloop.run` and `recloop.load` return it.

    Each table is a pandas DataFrame that is read on first use. Its rows are labelled by `arm`, by each swept key
    and, unless it is a summary, by `replication`.

    Args:
        folder: A result folder.

    Attributes:
        folder: Where the tables are.
        manifest: What was run: the title, arms, sweep, settings and failures, as a dict.
    """

    # The report's modules are imported on first use, so that reading tables does not wait for matplotlib.

    def figures(self) -> dict[str, "Figure"]:
        """The report's matplotlib figures, by the names of their files, such as "curves"."""
        from recloop.study.report.for_python import figures

        return figures(self)

    def plot(self, metric: str, against: str = "step") -> "Figure":
        """Draw one metric, with its 95% band.

        Args:
            metric: A column of `metrics`, such as "ctr".
            against: "step" for its course over time, or a swept key for its outcome at each value.

        Returns:
            A matplotlib figure, to change or save.
        """
        from recloop.study.report.for_python import plot

        return plot(self, metric, against)

    def latex(self, metric: str | None = None) -> str:
        """A table of results as LaTeX source.

        Args:
            metric: The metric to give with its differences from the baseline. None gives the headline metrics.
        """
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
    """Open a finished study, also one that an earlier release wrote.

    Args:
        folder: The `out` of `recloop.run`, or the `--out` of `recloop run`.

    Returns:
        Its tables and figures.

    Raises:
        InputError: If the folder holds no finished study.

    Example:
        ```python
        results = recloop.load("results/bubble")
        results.summary.query("metric == 'ctr'")
        ```
    """
    return Results(folder)
