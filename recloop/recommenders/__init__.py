"""The platform's parts. Importing a module makes its kinds known to scenarios."""

from recloop.recommenders import (
    bandits,
    diversity,
    exposure,
    exposure_aware,
    libraries,
    links,
    mf,
    remedies,
    sides,
    simple,
)

__all__ = [
    "bandits",
    "diversity",
    "exposure",
    "exposure_aware",
    "libraries",
    "links",
    "mf",
    "remedies",
    "sides",
    "simple",
]
