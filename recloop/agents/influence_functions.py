"""How each built-in opinion rule takes one voice, an item or a tie: how much it counts, and where it pulls.

Kernels compile these for one user, and `in_python` applies the same lines to whole arrays. `settings` holds the
rule's own fields, in their order.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from recloop.core.kernels.compiled import helper

Voice = Callable[[Any, Any, Any, tuple], tuple[Any, Any]]


@helper
def always(own: Any, voice: Any, clicked: Any, settings: tuple) -> tuple[Any, Any]:
    return 1.0, voice


@helper
def if_clicked(own: Any, voice: Any, clicked: Any, settings: tuple) -> tuple[Any, Any]:
    return clicked, voice


@helper
def if_near(own: Any, voice: Any, clicked: Any, settings: tuple) -> tuple[Any, Any]:
    (bound,) = settings
    return np.abs(voice - own) <= bound, voice


@helper
def repelled_if_far(own: Any, voice: Any, clicked: Any, settings: tuple) -> tuple[Any, Any]:
    threshold, strength = settings
    gap = voice - own
    return 1.0, (np.abs(gap) > threshold) * (own - strength * gap) + (np.abs(gap) <= threshold) * voice
