"""What a field can say of itself inside `Annotated`, so that no rule has to go by its name."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True, eq=False)
class IsPath:
    """Text that names a file or folder. Like a field of type `Path`, it starts from the scenario's folder."""

    or_named: Collection[str] = ()
    """Names, such as those of data sets, that stay as they are unless there is such a file."""


class ImpliesKind:
    """Giving this key chooses the part's kind: `network.path = "ties.csv"` needs no `kind = "file"`."""


class OwnToKind:
    """Each kind means something else by this inherited key, so it is dropped when the kind changes."""


class ForNewcomers:
    """It is read when a member is made, so a change during a run leaves those who are there as they are."""


PathText = Annotated[str, IsPath()]
