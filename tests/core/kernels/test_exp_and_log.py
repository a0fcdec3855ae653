import numpy as np

from recloop.core.kernels.compiled import kernel
from recloop.core.kernels.exp_and_log import exp_minus, log, one_less_exp_minus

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
