"""What a reader must know before trusting a result: only what applies to this study's world."""

from collections import defaultdict
from typing import Any

from recloop.core.parts.settings import Table
from recloop.metrics.base import Metric
from recloop.scenario.dotted_keys import flatten
from recloop.study.report.formatting import cell_text, listed
from recloop.study.report.labels import classes_at

Used = defaultdict[str, set[Any]]
"""Each dotted key, with every value that it takes in the study."""

_FITTED = {"mf", "pear_mf", "propensity_mf"}


def _used_in(conditions: list[Table]) -> Used:
    used: Used = defaultdict(set)
    for settings in (condition["settings"] for condition in conditions):
        for table in (settings, *settings["changes"]):
            for key, value in flatten(table).items():
                # A wrapped recommender counts as much as its wrapper.
                used[key.replace(".inner", "")].add(repr(value) if isinstance(value, list | dict) else value)
    return used


def never_on(conditions: list[Table]) -> set[str]:
    """The tables, such as `leaving`, that are switched off throughout the study."""
    used = _used_in(conditions)
    return {
        table
        for table in conditions[0]["settings"]
        if (classes := classes_at(table).values()) and not any(_is_ever_on(cls, table, used) for cls in classes)
    }


def assumptions(conditions: list[Table], metrics: set[str], opinions: bool) -> list[str]:
    """From each condition's identity, the metrics that were measured, and whether there are opinions."""
    used = _used_in(conditions)
    catalogues = used["catalogue.kind"]
    recommenders = used["recommender.kind"]
    rated = bool(catalogues - {"two_sides"})
    ties = bool(used["network.kind"] - {"none"})
    joined = rated and opinions and "confirmation" in used["response.kind"]
    rules = sorted(used["opinion.kind"] - {"linear"})
    plug_ins = sorted({kind for condition in conditions for kind, _ in condition["plug-ins"]})

    statements = [
        (
            True,
            "These are simulated people. The results show what follows from the rules and settings below; they are not "
            "measurements of a real platform. Intervals cover the luck of the draws, not doubt about the rules.",
        ),
        (
            opinions and "linear" in used["opinion.kind"],
            "Each opinion is a weighted mean of the user's fixed prejudice, their last opinion and the stance of what "
            "they were shown, clicked or not. The rule is from Rossi, Polderman and Frasca, “The closed loop between "
            "opinion formation and personalised recommendations”.",
        ),
        (
            opinions and bool(rules),
            f"Where opinions follow {listed(rules)}, they depart from Rossi, Polderman and Frasca's model.",
        ),
        (
            ties,
            "Ties are recloop's addition to the published model: users also move toward the people whom they listen "
            f"to. The weight of friends is {_values(used, 'opinion.social_weight')}.",
        ),
        (
            ties and any(used["rewiring.rate"]),
            "Ties change: users drop those who disagree with them by more than a tolerance, and take new ones.",
        ),
        (
            joined,
            "Joining opinions to ratings is recloop's own choice: agreeing with an item makes a click more likely, and "
            f"raises its rating. Full agreement adds {_values(used, 'response.shift')} stars, the rating bonus.",
        ),
        (
            joined and bool(recommenders & _FITTED),
            "Matrix factorisation never sees a stance. It polarises only as far as the ratings carry agreement, so "
            "try other values of the rating bonus (response.shift) before relying on its effect on opinions.",
        ),
        (
            "synthetic" in catalogues,
            "Tastes are generated: low-rank preferences plus a shared item quality, cut into ratings of 1 to 5 by each "
            "user's quintiles.",
        ),
        (rated, "An item's relevance, which scales the chance of a click, is 2^(rating − 5): recloop's choice."),
        (bool(plug_ins), f"The study runs its author's own code: {listed(plug_ins)}."),
    ]
    return [text for applies, text in statements if applies] + _notes_of_parts(used, metrics)


def _notes_of_parts(used: Used, metrics: set[str]) -> list[str]:
    """The `assumption_note` of each built-in part that is in use."""
    parts = [
        (table, cls)
        for table in dict.fromkeys(key.rpartition(".")[0] for key in used)
        for kind, cls in classes_at(table).items()
        if kind in (used.get(f"{table}.kind") or {""}) and _is_ever_on(cls, table, used)
    ]
    parts += [("", cls) for name, cls in Metric.kinds.items() if name in metrics]
    notes = [
        note.format_map({name: _values(used, f"{table}.{name}") for name in cls.model_fields})
        for table, cls in parts
        if (note := getattr(cls, "assumption_note", ""))
    ]
    # A subclass may add to its parent's note, which is then not said twice.
    return [note for note in dict.fromkeys(notes) if not any(note != other and note in other for other in notes)]


def _is_ever_on(cls: type, table: str, used: Used) -> bool:
    switches = getattr(cls, "switches", ())
    return not switches or any(any(used.get(f"{table}.{name}", ())) for name in switches)


def _values(used: Used, key: str) -> str:
    values = sorted(used.get(key, set()) - {None}, key=lambda value: (isinstance(value, str), value))
    varying = ["different for each user"] if f"{key}.kind" in used else []
    return listed([*map(cell_text, values), *varying] or ["its default"], most=4)
