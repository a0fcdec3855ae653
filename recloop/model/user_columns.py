"""A column of the users, by the name that a setting gives."""

import numpy as np
from numpy.typing import NDArray

from recloop.core.parts.settings import SettingError, nearest
from recloop.core.world.users import Users

_AVERAGES = {"ctr": Users.ctr, "average_opinion": Users.average_opinion, "average_stance": Users.average_stance}


def column_of(users: Users, name: str, key: str) -> NDArray:
    """One value for each user, stored or averaged from their totals. `key` is the setting that names it."""
    if name in _AVERAGES:
        return _AVERAGES[name](users)
    if name not in users.stores:
        raise SettingError(key, f'the users have no column "{name}"; {nearest(name, [*users.stores, *_AVERAGES])}')
    values = users.stores[name].values
    return values if isinstance(values, np.ndarray) else np.full(len(users), values)
