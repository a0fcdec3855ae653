"""What could make a study's answer misleading."""

from recloop.data.files import counted
from recloop.metrics.base import Metric
from recloop.study.convergence import State
from recloop.study.report.caveats import caveat_lines
from recloop.study.report.depletion_warning import run_dry
from recloop.study.report.emptied import emptied
from recloop.study.report.formatting import listed
from recloop.study.report.report_data import MOST_ROWS, ReportData, thinned

_TRENDS = (State.RISING, State.FALLING)


def leading_warnings(study: ReportData) -> list[str]:
    """What must be read before the answer."""
    warnings = study.held_out.warnings()
    warnings += emptied({condition.name: condition.empty_since for condition in study.conditions})
    warnings += caveat_lines(study.manifest.get("caveats", []))
    if lacking := [name for name in study.manifest.get("headlines", []) if name not in study.results.headlines]:
        warnings.append(f"The answer leaves out {listed(lacking)}, for which no run gave a value.")
    if failed := len(study.manifest["failures"]):
        runs = len(study.manifest["conditions"]) * study.manifest["replications"]
        warnings.append(f"{failed:,} of {counted(runs, 'run')} failed. The others may not be typical.")
    return warnings + run_dry({condition.name: condition.used_up for condition in study.conditions})


def metric_warnings(study: ReportData) -> list[str]:
    """What the built-in metrics say of their own outcomes."""
    means: dict[str, dict[str, float]] = {}
    for row in study.summary.to_dict("records"):
        means.setdefault(row["metric"], {})[study.under(study.name_of(row["arm"], row, short=True))] = row["mean"]
    return list(filter(None, (cls.warning(means) for kind, cls in Metric.kinds.items() if kind in means)))


def unsettled(study: ReportData) -> list[str]:
    """One line on the headline metrics that were still moving at the end, or none."""
    conditions = [study.conditions[place] for place in thinned(len(study.conditions), MOST_ROWS)]
    moving = []
    for metric in study.results.headlines:
        # Swings do not matter to a mean over the steps.
        states = _TRENDS if study.outcome_of(metric) == "mean of steps" else (*_TRENDS, State.SWINGS)
        if names := [condition.name for condition in conditions if study.state(condition, metric) in states]:
            where = study.under(listed(names, most=3)) if len(names) < len(study.conditions) else ""
            moving.append(study.words[metric].name + where)
    return [f"Still moving at the end: {'; '.join(moving)}."] if moving else []
