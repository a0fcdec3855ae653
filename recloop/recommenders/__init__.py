"""The platform's parts. Importing a module makes its kinds known to scenarios."""

from recloop.recommenders import exposure, links, mf, sides, simple

__all__ = ["exposure", "links", "mf", "sides", "simple"]
