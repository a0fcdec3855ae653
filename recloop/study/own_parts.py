"""The sentences and charts of the user's own parts. They are stored, so that a report needs none of that code."""

from collections.abc import Iterable
from dataclasses import asdict

from recloop.core.parts.charts import charts_of, notes_of
from recloop.core.parts.part import Part
from recloop.core.parts.settings import Table
from recloop.scenario.schema import Scenario


def own_parts(scenarios: Iterable[Scenario]) -> list[Table]:
    """What the user's parts declare, as plain data for a manifest."""
    classes = {
        (prefix.rstrip("."), type(part)): None
        for scenario in scenarios
        for stage in scenario.over_time()
        for prefix, part in stage.tables()
        if isinstance(part, Part) and not part.built_in_kind and getattr(part, "is_on", True)
    }
    return [
        {
            "table": table,
            "kind": cls.__name__,
            "settings": list(cls.model_fields),
            "notes": [asdict(note) for note in notes_of(cls)],
            "charts": [asdict(chart) for chart in charts_of(cls)],
        }
        for table, cls in classes
    ]
