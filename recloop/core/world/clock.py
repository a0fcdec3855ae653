"""The one count of steps in a run."""

from dataclasses import dataclass


@dataclass
class Clock:
    step: int = 0
    """The number of the step under way, from 0. Between steps, that of the next: the steps done."""
    lived: int = 0
    """The steps that the users have lived through. It is one ahead once this step has moved their opinions."""
