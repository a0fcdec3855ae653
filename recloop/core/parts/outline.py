"""What is known of a world before it is built. From it, each part says what it needs and what it cannot use."""

from dataclasses import dataclass

NO_OPINIONS = "where no item has a stance and there is no network"


@dataclass(frozen=True)
class Stock:
    """What a catalogue will hold."""

    items: int = 0
    ratings: int = 0
    """At the start."""
    rated: bool = True
    """Whether an item is rated and then used up, unlike the two reusable sides."""
    stances: bool = True
    """Whether any item takes a side."""
    from_clicks: bool = False
    """Whether the hidden ratings are fitted to a log of clicks."""
    lifetime: int | None = None
    """If set, no item or rating is kept for more steps than this."""
    has_authors: bool = False


@dataclass(frozen=True)
class Outline:
    """What kind of world a scenario gives, and how large. `recloop.model.outline.outline_of` resolves it."""

    users: int
    """About the most who are there at once."""
    steps: int
    slate_size: int
    stock: Stock
    ties: bool
    opinions: bool
    """Whether anything reads or records opinions."""
    rating_values: bool
    """Whether anything reads or records how high a rating is."""
    arcs: int = 0
    """How many pairs there are of a user and someone whom they listen to."""

    @property
    def members(self) -> int:
        """Users and items together: the rows of a factorisation."""
        return self.users + self.stock.items
