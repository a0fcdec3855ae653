"""The tables of a sensitivity study, as text for the page and the terminal."""

import pandas as pd

from recloop.analyses.sensitivity.analysis import Analysis, TestedFinding
from recloop.analyses.sensitivity.answer import budget_text, value_text
from recloop.analyses.sensitivity.comparison import Comparison
from recloop.analyses.sensitivity.robustness import share_interval
from recloop.analyses.sensitivity.worlds import labelled
from recloop.study.report.formatting import listed, with_margin, without_folders
from recloop.study.report.labels import capitalised, metric_words
from recloop.study.report.page import Strong
from recloop.study.search_space import Numbers

_BECOMES = {"neither": "fades", "unclear": "is lost in noise"}


def _difference(comparison: Comparison) -> str:
    if not comparison.is_defined:
        return "undefined"
    return with_margin(comparison.difference, comparison.difference + comparison.margin, signed=True)


def verdicts(analysis: Analysis, findings: list[TestedFinding]) -> pd.DataFrame:
    worlds = len(analysis.sample.worlds)

    def with_interval(count: int) -> str:
        low, high = share_interval(count, worlds)
        return f"{count:,} ({low * worlds:,.0f} to {high * worlds:,.0f})"

    rows = []
    for tested in findings:
        spread = tested.spread
        metric = tested.finding.metric
        unjudged = worlds - len(spread.judged)
        row = {
            "Finding": f"{metric_words(metric, analysis.metrics[metric]).title}, {tested.finding.arm}",
            "Verdict": spread.verdict,
            "Higher in": with_interval(spread.count(1)),
            "Lower in": with_interval(spread.count(-1)),
            "Lost in noise": with_interval(len(spread.lost_in_noise)) if spread.lost_in_noise else "",
            "Undefined or failed": with_interval(unjudged) if unjudged else "",
            "Own world": _difference(tested.finding.own),
        }
        if tested.within_budget is not None:
            row[capitalised(budget_text(analysis, metric))] = with_interval(tested.within_budget)
        rows.append(row)
    table = pd.DataFrame(rows).fillna("")
    return table.loc[:, (table != "").any()]


def tipping_points(findings: list[TestedFinding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Arm and assumption": f"{tested.finding.arm}: {tip.assumption.name}",
            "Own world": value_text(tip.assumption.label(tip.assumption.own or 0)),
            "Tips at": value_text(tip.assumption.label(tip.position)),
            "There it": _BECOMES.get(tip.becomes, "reverses"),
            "Difference there": _difference(tip.fresh),
        }
        for tested in findings
        for tip in tested.tips
    )


def reversals(analysis: Analysis, findings: list[TestedFinding]) -> pd.DataFrame:
    rows = []
    for tested in findings:
        if reversal := tested.reversal:
            (key, value), *others = labelled(analysis.problem, reversal.world).items()
            change = (
                "several assumptions" if others else f"{analysis.problem.assumptions[key].name}: {value_text(value)}"
            )
            rows.append((tested.finding.arm, change, _difference(reversal.fresh), reversal.file))
    return pd.DataFrame(rows, columns=["Arm", "Changed", "Difference there", "Scenario"])


def ranges(analysis: Analysis) -> pd.DataFrame:
    rows = []
    for key, assumption in analysis.problem.assumptions.items():
        axis = assumption.axis
        if isinstance(axis, Numbers):
            span = f"{value_text(axis.at(0))} to {value_text(axis.at(1))}{', log scale' * axis.log}"
        else:
            span = listed([value_text(assumption.label(choice)) for choice in range(axis.count)], most=20)
        own = "only in other worlds" if assumption.own is None else value_text(assumption.label(assumption.own))
        rows.append(([Strong(capitalised(assumption.name)), f" ({key})"], own, span, without_folders(assumption.why)))
    return pd.DataFrame(rows, columns=["Assumption", "Own world", "Range", "Why"])


def not_varied(analysis: Analysis) -> pd.DataFrame:
    keys_by_reason = {"they are choices, not assumptions": ["The platform's settings"]}
    for key, reason in analysis.problem.held.items():
        keys_by_reason.setdefault(reason, []).append(key)
    rows = [(", ".join(keys), capitalised(reason)) for reason, keys in keys_by_reason.items()]
    return pd.DataFrame(rows, columns=["Setting", "Why"])
