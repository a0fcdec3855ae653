"""How much of the chance of a click is lost to boredom."""

from typing import ClassVar

from recloop.metrics.of_members import MeanOfUsers


class MeanBoredom(MeanOfUsers, kind="mean_boredom"):
    """The share of the chance of a click that users lost to boredom on their last slate."""

    column: ClassVar[str] = "chance_lost"
    title: ClassVar[str] = "Boredom"
    scale_note: ClassVar[str] = "the share of the chance of a click that is lost, from 0 to 1"
