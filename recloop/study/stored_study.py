"""The tables of a finished study, read from its folder. The report is built from these alone."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import recloop.features  # noqa: F401 (registers their metrics)
from recloop.core.errors import InputError
from recloop.metrics.base import Metric
from recloop.study.folder.files import read_manifest
from recloop.study.statistics import over_replications

_HEADLINES = (
    *("ctr", "opinion_variance", "distortion", "feed_sorting", "amplification"),
    *("gini", "epc", "tie_sorting", "coverage", "more_extreme"),
)
_OF_LIVING_WORLDS = {"active_users": "mean_satisfaction", "supply_variance": "active_creators"}
"""Each comes first if its partner was measured, which shows that the platform can affect it."""


def headlines_among(measured: list[str], recorded: Collection[str] = (), chosen: Sequence[str] = ()) -> list[str]:
    """Those that the scenario has `chosen`, or else up to four built-in metrics; then the user's own.

    Those `recorded` may have ended with no value.
    """
    own = [name for name in measured if name not in Metric.kinds]
    if first := [name for name in chosen if name in measured]:
        return list(dict.fromkeys(first + own))
    living = [name for name, sign in _OF_LIVING_WORLDS.items() if sign in (*measured, *recorded)]
    return [name for name in (*living, *_HEADLINES) if name in measured][:4] + own or measured[:4]


class StoredStudy:
    """The tables of a result folder, each read on first use."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.manifest = read_manifest(self.folder)
        if (command := self.manifest["command"]) != "run":
            raise InputError(f"{folder}: holds the results of `recloop {command}`, not a study; open its report.html")
        if "arms" not in self.manifest:
            raise InputError(f"{folder}: its study has not finished; the command that started it resumes it")

    def has(self, name: str) -> bool:
        """Whether the study has the table of this `name`, such as "groups" or "creators"."""
        return (self.folder / f"{name}.parquet").exists()

    def table(self, name: str, **options: Any) -> pd.DataFrame:
        """Read a table, or a part of one that is too large for memory.

        Args:
            name: The table's file, without ".parquet".
            **options: For `pandas.read_parquet`, such as `columns=["step", "ctr"]` and `filters=[("arm", "==", "mf")]`.

        Raises:
            InputError: If the study has no such table.
        """
        if not self.has(name):
            raise InputError(f"{self.folder}: this study has no {name} table")
        return pd.read_parquet(self.folder / f"{name}.parquet", **options)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """One row per run and recorded step."""
        return self.table("metrics")

    @cached_property
    def users(self) -> pd.DataFrame:
        """One row per run and user, at the end."""
        return self.table("users")

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Means, intervals and paired differences: one row per condition and metric."""
        return self.table("summary")

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """One row per run: the numbers that the summary is made from."""
        return self.table("outcomes")

    @cached_property
    def panel(self) -> pd.DataFrame:
        """The opinions, and any `record.panel_columns`, of a few users at each recorded step."""
        return self.table("panel")

    @cached_property
    def log(self) -> pd.DataFrame:
        """One row per run and impression, with `record.log`."""
        return self.table("log")

    @cached_property
    def groups(self) -> pd.DataFrame:
        """One row per run, group and costly step: its size, opinions, click-through rate and your own metrics."""
        return self.table("groups")

    @cached_property
    def items(self) -> pd.DataFrame:
        """One row per run and item, at the end."""
        return self.table("items")

    @cached_property
    def headlines(self) -> list[str]:
        """The metrics to show first: the scenario's `headlines`, or up to four built-in ones; then the user's own."""
        measured = self.summary.loc[np.isfinite(self.summary["mean"].to_numpy(float)), "metric"]
        return headlines_among(list(measured.unique()), self.manifest["metrics"], self.manifest.get("headlines", ()))

    def by_group(self, over_time: bool = False) -> pd.DataFrame:
        """Each group's metrics, your own among them, averaged over the replications.

        Args:
            over_time: Whether to give every step at which groups were recorded, and not only the last.

        Returns:
            A row for each condition, group, step and metric, with `replications`, `mean`, and the ends of the
            95% interval in `low` and `high`.

        Raises:
            InputError: If the study has no groups.
        """
        if not self.has("groups"):
            raise InputError(f"{self.folder}: this study has no groups; set users.group to break results down")
        rows = self.groups
        condition = ["arm", *self.manifest["sweep"]]
        if not over_time:
            rows = rows[rows["step"] == rows.groupby(condition, dropna=False)["step"].transform("max")]
        keys = [*condition, "group", "step"]
        return over_replications(rows, keys, [name for name in rows if name not in (*keys, "replication")])
