"""α, β and γ as a scenario gives them, and how they come to sum to 1."""

from typing import Annotated, Any, Final, Literal

import numpy as np

from recloop.core.parts.per_user_values import Values, Within
from recloop.core.parts.settings import SettingError
from recloop.core.world.users import Weight

REST: Final = "rest"
Share = Annotated[float | Values | Literal["rest"], Within(0, 1, (REST,))]


def complete_weights(weights: list[Any]) -> list[Weight]:
    """α, β and γ, where those given as "rest" share equally what the others leave of 1."""
    given = [weight for weight in weights if not isinstance(weight, str)]
    total = sum(given, 0.0)
    missing = len(weights) - len(given)
    excess = np.atleast_1d(total - 1 if missing else np.abs(total - 1))
    if excess.max() > 1e-6:
        worst = np.atleast_1d(total)[excess.argmax()]
        whose = f" for {np.sum(excess > 1e-6)} users" if np.ndim(total) else ""
        raise SettingError(
            "opinion",
            f"alpha, beta and gamma must sum to 1, but they sum to {worst:.6g}{whose}"
            + ("" if missing else f'; change one, or set one to "{REST}"'),
        )
    return [np.maximum(1 - total, 0) / missing if isinstance(weight, str) else weight for weight in weights]
