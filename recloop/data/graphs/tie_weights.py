"""The weights and signs of ties that carry named attributes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.tables.column_names import plain


def distrust_question(name: str, is_weight: bool = False) -> str:
    """The rest of a message about a negative number in the column or attribute of this name."""
    otherwise = "" if is_weight else ', or sign = "" if they are ties like the others'
    fix = f'set sign = "{name}" in `network.columns` to drop such ties'
    return f"is negative, which may mean distrust; {fix}{otherwise}"


def weights_and_distrust(
    ties: Sequence[Mapping[Any, Any]], columns: Mapping[str, str], origin: str
) -> tuple[NDArray[np.float64] | None, NDArray[np.bool_] | None]:
    """Each tie's weight, and whether it is one of distrust; None where no attribute says."""
    present = sorted({name for tie in ties for name in tie}, key=str)

    def find(role: str, *usual: str) -> Any:
        wanted = [plain(columns[role])] if role in columns else usual
        found = next((name for choice in wanted for name in present if plain(str(name)) == choice), None)
        if columns.get(role) and found is None:
            raise InputError(f"{origin}: no tie has the attribute {columns[role]!r} that `network.columns` names")
        return found

    def numbers(name: Any) -> NDArray[np.float64]:
        return np.array([_number(tie.get(name, 1)) for tie in ties])

    weight = find("weight", "weight", "value")
    sign = find("sign", "sign")  # "value" is GML's usual name
    for name in present if sign is None and "sign" not in columns else ():
        if (numbers(name) < 0).any():
            raise InputError(f"{origin}: the {name} of some ties {distrust_question(name, name == weight)}")
    return None if weight is None else numbers(weight), None if sign is None else numbers(sign) < 0


def _number(value: Any) -> float:
    try:
        return float({"+": 1, "-": -1}.get(value, value))
    except (TypeError, ValueError):
        return np.nan  # refused later, with the names of the tie's ends
