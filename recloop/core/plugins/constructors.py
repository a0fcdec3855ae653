"""Lets a plug-in have an `__init__` of its own, although recloop builds every part from all its settings."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from pydantic import ValidationError

from recloop.core.errors import InputError
from recloop.core.plugins.loading import explain


def after_fields(own: Callable[..., None], set_fields: Callable[..., None]) -> Callable[..., None]:
    """A constructor that sets the fields, and then calls `own` with those settings that it has parameters for."""
    parameters = inspect.signature(own).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())

    @wraps(own)
    def construct(self: Any, /, *arguments: Any, **settings: Any) -> None:
        set_fields(self, **settings)
        try:
            own(self, *arguments, **{key: getattr(self, key) for key in settings if takes_all or key in parameters})
        except (InputError, ValidationError):
            raise
        except Exception as error:
            raise InputError(f"{own.__qualname__} failed: {explain(error)}") from error

    return construct
