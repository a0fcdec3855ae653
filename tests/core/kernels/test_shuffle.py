import numpy as np
import pytest

from recloop.core.kernels.shuffle import shuffle


@pytest.mark.parametrize("count", [0, 1, 5, 1024, 1025, 2048, 2049, 70_000])
def test_the_shuffle_is_numpys_and_uses_up_the_same_draws(count):
    ours, theirs = np.random.default_rng(count), np.random.default_rng(count)
    order = np.arange(count)
    shuffle(order, ours)
    assert np.array_equal(order, theirs.permutation(count))
    assert ours.random() == theirs.random()
