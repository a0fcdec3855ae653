"""Which seed a model gets from the ways in which Mesa's users give one."""

import secrets
from numbers import Integral
from typing import Any

import numpy as np

from recloop.core.errors import InputError
from recloop.scenario.design import Source, read_scenario
from recloop.scenario.schema import Scenario

_BITS = 48  # ample, and exact in a spreadsheet or a browser


def _seed_from(rng: Any, seed: Any) -> int:
    """`rng` is a whole number, or anything else that NumPy makes a generator from. `seed` may be None."""
    try:
        own = int(rng) if isinstance(rng, Integral) else int(np.random.default_rng(rng).integers(2**_BITS))
    except (TypeError, ValueError):
        raise InputError(f"rng: should be a whole number or a NumPy Generator, not {rng!r:.40}") from None
    if seed is not None and seed != own:
        raise InputError(
            f"give a seed or an rng, not both: they are {seed} and {rng}. To repeat a seed, vary replication"
        )
    return own


def seeded_settings(
    source: Source | Scenario, arm: str | None, replication: int | None, rng: Any, overrides: dict
) -> Scenario:
    """The settings that `LoopModel`'s arguments come to."""
    if rng is not None:
        overrides["seed"] = _seed_from(rng, overrides.get("seed"))
    elif "seed" in overrides and overrides["seed"] is None:
        del overrides["seed"]
    if isinstance(source, Scenario):
        return read_scenario(source.as_table(), arm, overrides) if overrides else source
    config = read_scenario(source, arm, overrides)
    if replication is None and "seed" not in config.model_fields_set:
        return config.model_copy(update={"seed": secrets.randbits(_BITS)})
    return config
