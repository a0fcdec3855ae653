import numpy as np
import pytest
from scipy import stats

from recloop.core.kernels.keyed_draws import Draws

RARE = 1e-4


def cells(first, second):
    return np.bincount((first * 32).astype(int) * 32 + (second * 32).astype(int), minlength=32 * 32)


@pytest.mark.parametrize("lag", [1, 2, 16, 4096])
def test_users_draws_are_uniform_and_independent(lag):
    draws = Draws(0).uniform("a", 0, 2**18, 1).reshape(-1, 2, lag)
    assert RARE < stats.chisquare(cells(draws[:, 0].ravel(), draws[:, 1].ravel())).pvalue < 1 - RARE


@pytest.mark.parametrize(
    ("draws", "stream", "step", "slot"),
    [
        (Draws(1), "a", 0, 0),
        (Draws(0, 1), "a", 0, 0),
        (Draws(0), "b", 0, 0),
        (Draws(0), "a", 1, 0),
        (Draws(0), "a", 0, 1),
    ],
)
def test_every_part_of_the_key_gives_independent_draws(draws, stream, step, slot):
    first, second = Draws(0).uniform("a", 0, 2**17, 1)[:, 0], draws.uniform(stream, step, 2**17, 2)[:, slot]
    assert RARE < stats.chisquare(cells(first, second)).pvalue < 1 - RARE


def test_a_draw_does_not_depend_on_how_many_others_are_made():
    assert np.array_equal(Draws(3).uniform("a", 5, 300_000, 3)[:10, :2], Draws(3).uniform("a", 5, 10, 2))
