"""The warning that a world ended with no users, no items or no creators."""

from collections.abc import Mapping, Sequence

from recloop.data.files import counted
from recloop.study.report.formatting import listed

EmptySince = Mapping[str, int]
"""Of one run: each population that had no members at the end, and the step from which it had none."""

_OPENINGS = {
    "users": "The platform emptied. No users were left",
    "items": "The catalogue emptied. Nothing was left to show",
    "creators": "No creators were left",
    "twins": "No twins were left to compare with",
}
_EFFECT = "From then on, running totals keep their last value, and a mean over steps leaves out those with no value."


def emptied(runs_of: Mapping[str, Sequence[EmptySince]]) -> list[str]:
    """From the runs of each named condition: one warning, or none."""
    sentences = []
    for population, opening in _OPENINGS.items():
        places = []
        for name, runs in runs_of.items():
            if steps := sorted({run[population] for run in runs if population in run}):
                count = f"{sum(population in run for run in runs):,} of {counted(len(runs), 'run')}"
                when = f"from step {steps[0]:,}" + " at the earliest" * (len(steps) > 1)
                places.append(f"in {count}{f' under {name}' * bool(name)} ({when})")
        if places:
            sentences.append(f"{opening} {listed(places, most=4)}.")
    stopped = any(run.keys() - {"creators"} for runs in runs_of.values() for run in runs)
    return [" ".join(sentences + [_EFFECT] * stopped)] if sentences else []
