"""Adjacency matrices: a row and a column for each person."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.errors import InputError
from recloop.data.files import some
from recloop.data.graphs.graph import Listing
from recloop.data.graphs.tie_weights import distrust_question
from recloop.data.ids import align
from recloop.data.tables.cells import GAP
from recloop.data.tables.matrices import ZERO, has_row_labels, holds_only_numbers, read_matrix
from recloop.data.tables.numbers_and_dates import parse_numbers
from recloop.data.tables.table import CellTable

_NO_TIE = f"{GAP}|{ZERO}"


def is_adjacency_matrix(table: CellTable) -> bool:
    """Whether it is a square of numbers that is labelled alike on both sides, all 0 or 1, or 0 on its diagonal."""
    count = len(table.lines)
    labelled = len(table.columns) == count + 1
    if len(table.columns) != count + labelled or not holds_only_numbers(table, labelled):
        return False
    if labelled and table.header and set(table.header[1:]) == _row_labels(table):
        return True
    if count < 3 or (labelled and not has_row_labels(table)):
        return False
    columns = [table.cells(at + labelled, "weight") for at in range(count)]
    has_empty_diagonal = all(cells.matches(_NO_TIE)[at] for at, cells in enumerate(columns))
    return has_empty_diagonal or (not table.header and all(cells.matches("[01]").all() for cells in columns))


def _row_labels(table: CellTable) -> set[str]:
    return set(table.cells(0, "id").text.to_pylist())


def list_matrix(table: CellTable, columns: Mapping[str, str]) -> Listing:
    count = len(table.lines)
    labelled = len(table.columns) == count + 1
    if len(table.columns) != count + labelled:
        raise InputError(
            f"{table.source}: has {count:,} rows and {len(table.columns):,} columns, so it is not square; "
            "leave out totals and notes with `network.skip_columns` or `network.skip_rows`"
        )
    matrix = read_matrix(table, labelled, _NO_TIE, "weight")
    ids = matrix.row_ids
    source = matrix.row
    target = matrix.column
    if labelled and table.header and _row_labels(table).intersection(table.header[1:]):
        row_of = align(matrix.column_ids, "its header", ids, f"{table.source}, first column")
        target = row_of[target].astype(np.int32)
    elif labelled:  # the columns have no labels, or R's V1, V2, …, so they are in the order of the rows
        target = matrix.row_order[np.argsort(matrix.column_order)[target]]
    elif table.header:
        ids = matrix.column_ids
        source = matrix.column_order[source]
    weight = parse_numbers(matrix.cells)
    if not columns.get("sign"):
        matrix.cells.refuse(weight < 0, distrust_question("weight", is_weight=True))
    account = table.account({}, "each row holds one person's ties to the people of the columns")
    if len(source):
        first = matrix.cells.places.argmin()
        account += f"; the first tie is read as {some(ids[[source[first], target[first]]])}, weight {weight[first]:g}"
    one_way = not _is_symmetric(source, target, weight, count)
    if not one_way:
        once = source <= target
        source = source[once]
        target = target[once]
        weight = weight[once]
    return Listing(
        ids, source, target, None if columns.get("weight") == "" else weight, one_way, {}, account, weight < 0
    )


def _is_symmetric(source: NDArray, target: NDArray, weight: NDArray, count: int) -> bool:
    matrix = csr_array((weight, (source, target)), shape=(count, count))
    return (matrix != matrix.T).nnz == 0
