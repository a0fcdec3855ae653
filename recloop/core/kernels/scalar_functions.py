"""Functions of one number, for kernels: ones that vectorise, and draws from further distributions."""

import math

import numpy as np

from recloop.core.kernels.compiled import helper
from recloop.core.kernels.keyed_draws import HALF_A_STEP, next_key, uniform

_TAYLOR_OF_EXP = tuple(1 / math.factorial(power) for power in range(9, -1, -1))


@helper
def logistic(x: float) -> float:
    """1 / (1 + e⁻ˣ) to within 10⁻⁹. It vectorises, which the system's exp does not."""
    small = -min(max(x, -24.0), 24.0) / 32
    power = 0.0
    for coefficient in _TAYLOR_OF_EXP:
        power = power * small + coefficient
    for _ in range(5):  # to the 32nd power
        power *= power
    return 1 / (1 + power)


@helper
def _open_uniform(key: np.uint64, user: int) -> tuple[float, np.uint64]:
    return np.float64(uniform(key, user)) + HALF_A_STEP, next_key(key)


@helper
def gamma_draw(shape: float, key: np.uint64, user: int) -> tuple[float, float, np.uint64]:
    """A draw g·eˡ from the gamma distribution, as g and l, with the next unused key.

    The method is Marsaglia and Tsang's. l is 0 unless the shape is below 1, where a draw can underflow.
    """
    log_factor = 0.0
    if shape < 1:
        draw, key = _open_uniform(key, user)
        log_factor = np.log(draw) / shape
        shape = shape + 1
    mode = shape - 1 / 3
    while True:
        # A normal draw, by Marsaglia's polar method.
        first, key = _open_uniform(key, user)
        second, key = _open_uniform(key, user)
        radius = (2 * first - 1) ** 2 + (2 * second - 1) ** 2
        if radius < 1:
            normal = (2 * first - 1) * np.sqrt(-2 * np.log(radius) / (radius * 9 * mode))
            cube = (1 + normal) ** 3
            square = normal * normal * 9 * mode
            draw, key = _open_uniform(key, user)
            if cube > 0 and (
                draw < 1 - 0.0331 * square * square or np.log(draw) < square / 2 + mode * (1 - cube + np.log(cube))
            ):
                return mode * cube, log_factor, key
