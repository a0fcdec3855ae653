"""A finished study, read from its folder."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from recloop.core.errors import InputError
from recloop.study.folder import read_manifest


class Results:
    """The tables of a result folder, each read on first use."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        self.manifest = read_manifest(self.folder)
        if "arms" not in self.manifest:
            raise InputError(f"{folder}: its study has not finished; the command that started it resumes it")

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.parquet").exists()

    def table(self, name: str, **options: Any) -> pd.DataFrame:
        """A table, or with `columns=` and `filters=`, as in `pandas.read_parquet`, a part of it."""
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
        """The opinions of a few users at each recorded step."""
        return self.table("panel")

    @cached_property
    def groups(self) -> pd.DataFrame:
        """Opinions and clicks by group, over time."""
        return self.table("groups")

    @cached_property
    def items(self) -> pd.DataFrame:
        """One row per run and item, at the end."""
        return self.table("items")


def load(folder: str | Path) -> Results:
    """Open a result folder."""
    return Results(folder)
