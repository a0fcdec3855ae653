"""A plain line for each name that a study's answer uses."""

from recloop.study.report.labels import arm_words, capitalised, key_words, part_words, symbol_or, table_at
from recloop.study.report.report_data import MOST_LINES, ReportData


def glossary(study: ReportData) -> dict[str, str]:
    """The arms, the swept rules and symbols, then the headline metrics."""
    lines = arm_words(study.settings_of, study.sweep, study.own_parts) if len(study.arms) > 1 else {}
    for key, value_names in study.value_names.items():
        table = key.removesuffix(".kind")
        words = study.key_names[key]
        if symbol_or(words) != words:
            lines.setdefault(symbol_or(words), f"The {words}.")
        settings_at = {condition.point.get(key): condition.settings for condition in study.conditions}
        for value, name in list(value_names.items())[:MOST_LINES]:
            if "kind" in (part := table_at(table, settings_at.get(value, {}))):
                entry = f"{name} ({key_words(table)})"
                lines[entry] = part_words(table, part, study.own_parts)
    for metric in study.results.headlines:
        own = study.words[metric]
        if meaning := f"{capitalised(own.scale)}." if own.scale else study.manifest["metrics"][metric]["description"]:
            lines.setdefault(capitalised(own.name), meaning)
    return lines
