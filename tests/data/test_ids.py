import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recloop.core.errors import InputError
from recloop.data.ids import align, index_ids
from recloop.data.tables.cells import Cells


def index(names):
    ids, (positions,) = index_ids(Cells("file", "id", pa.array(names), np.arange(len(names)), "line"))
    return ids, positions.tolist()


def test_only_canonical_integers_become_numbers():
    assert index(["10", "-2", "7.0"])[0].tolist() == [-2, 7, 10]
    assert index(["10", "007", "7"])[0].tolist() == ["007", "7", "10"]
    assert index(["1", "9" * 19])[0].tolist() == ["1", "9" * 19]


@given(st.lists(st.integers(0, 10**12), min_size=1))
def test_renaming_in_the_same_order_changes_nothing(numbers):
    assert index([f"u{n}" for n in numbers])[1] == index([str(n) for n in numbers])[1]


@given(st.permutations(range(12)))
def test_align_joins_numbers_to_text(order):
    found = np.array([*map(str, order), "spare"], object)
    assert align(np.arange(12), "a", found, "b", allow_extra=True).tolist() == np.argsort(order).tolist()


def test_align_shows_what_does_not_match():
    with pytest.raises(InputError, match=r"b: lacks 1 of the 2 ids of a \('7'\) and has 1 id .*'007'"):
        align(np.array([1, 7]), "a", np.array(["1", "007"], object), "b", allow_extra=True)
    with pytest.raises(InputError, match="has 2 ids not in a"):
        align(np.array([1]), "a", np.array([1, 2, 3]), "b")
