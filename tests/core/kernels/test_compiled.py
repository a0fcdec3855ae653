import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recloop.core.kernels.compiled import cross, in_blocks, kernel, threads
from recloop.core.kernels.factors import Factors


@given(st.integers(1, 500), st.integers(1, 40), st.integers(1, 5))
def test_blocks_cover_every_row_once_and_in_order(rows, block, count):
    with threads(count):
        blocks = in_blocks(range, rows, block=block)
    assert blocks == [range(start, min(start + block, rows)) for start in range(0, rows, block)]


@kernel
def compiled_cross(a, b, c, d):
    return cross(a, b, c, d)


@given(st.integers(1, 2**24 - 1), st.integers(1, 2**24 - 1), st.integers(-1, 1), st.integers(-1, 1))
def test_click_ratios_are_compared_exactly(a, b, up, down):
    c, d = b + up, a + down
    assert np.sign(compiled_cross(*np.float32([a, b, c, d]))) == np.sign(a * b - c * d)


@given(st.integers(1, 100), st.integers(1, 20))
def test_rows_and_pairs_of_scores_agree_with_numpy_and_each_other(items, rank):
    rng = np.random.default_rng(items)
    factors = Factors(rng.normal(size=(4, rank)), rng.normal(size=(items, rank)))
    rows = factors.rows(slice(None))
    np.testing.assert_allclose(rows, factors.users.astype(float) @ factors.items.T, atol=1e-5)
    assert np.array_equal(rows, factors.pairs(np.arange(4)[:, None], np.arange(items)))
