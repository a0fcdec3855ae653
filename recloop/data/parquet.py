"""Parquet files as tables."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from recloop.data.cells import Table
from recloop.data.files import unreadable


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def read_parquet(path: Path) -> Table:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            table = file.read()
    except (OSError, pa.ArrowException) as error:
        raise unreadable(path, error, "Parquet") from None
    return Table(str(path), table.column_names, table.columns, np.arange(1, len(table) + 1), "row")
