"""The small kernels under the loops with items, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from recloop.core.kernels.compiled import kernel
from recloop.core.kernels.exp_and_log import exp_minus, log, one_less_exp_minus
from recloop.core.kernels.shuffle import shuffle
from recloop.core.kernels.slate_counts import count_by_item, with_slots

LAST_PLACE = 2.0**-23


@kernel
def _apply_all(x, out):
    for n in range(len(x)):
        out[0, n], out[1, n], out[2, n] = exp_minus(x[n]), one_less_exp_minus(x[n]), log(x[n])


def test_the_elementary_functions_are_right_to_the_last_places():
    x = np.concatenate([np.geomspace(1e-36, 1e36, 20_000), np.linspace(0.01, 90, 20_000), [1]]).astype(np.float32)
    found, exact = np.empty((3, len(x)), np.float32), x.astype(np.float64)
    _apply_all(x, found)
    np.testing.assert_allclose(found[0], np.exp(-exact), rtol=3 * LAST_PLACE, atol=2e-38)
    np.testing.assert_allclose(found[1], -np.expm1(-exact), rtol=3 * LAST_PLACE)
    np.testing.assert_allclose(found[2], np.log(exact), rtol=3 * LAST_PLACE)


@pytest.mark.parametrize("count", [0, 1, 5, 1024, 1025, 2048, 2049, 70_000])
def test_the_shuffle_is_numpys_and_uses_up_the_same_draws(count):
    ours, theirs = np.random.default_rng(count), np.random.default_rng(count)
    order = np.arange(count)
    shuffle(order, ours)
    assert np.array_equal(order, theirs.permutation(count))
    assert ours.random() == theirs.random()


@pytest.mark.parametrize("seed", range(30))
def test_marked_slots_are_added_as_a_dense_matrix_would_add_them(seed):
    rng = np.random.default_rng(seed)
    users, items, slots = rng.integers([0, 1, 1], [12, 150, 90])
    dense = (rng.integers(1, 6, (users, items)) * (rng.random((users, items)) < rng.random())).astype(np.float32)
    slates = np.full((users, slots), -1, np.int32)
    for slate in slates:
        chosen = rng.permutation(items)[: rng.integers(slots + 1)]
        slate[: len(chosen)] = chosen
    marked = (slates >= 0) & (rng.random(slates.shape) < rng.random())
    added = rng.integers(1, 6, slates.shape).astype(np.float32)

    merged = with_slots(csr_array(dense), slates, marked, added)

    dense[np.nonzero(marked)[0], slates[marked]] += added[marked]
    assert np.array_equal(merged.toarray(), dense)
    assert np.array_equal(merged.indices, np.nonzero(dense)[1])  # sorted, and no pair twice
    assert np.array_equal(count_by_item(slates, marked, items), np.bincount(slates[marked], minlength=items))
