"""The result in sentences. A difference is claimed only where the corrected test supports it."""

import pandas as pd

from recloop.data.files import counted
from recloop.study.report import over_time
from recloop.study.report.formatting import cell_text, listed, size_with_margin, with_margin
from recloop.study.report.headline import LEVEL, Headline
from recloop.study.report.labels import capitalised
from recloop.study.report.page import Code, Link, Strong, Text
from recloop.study.report.report_data import FinishedCondition, ReportData
from recloop.study.report.trends import trends


def lead(study: ReportData, headline: Headline) -> Text:
    """The main result for one metric, with its interval, its scale and its course."""
    rows = headline.rows
    taken = over_time.how_taken(study, headline)
    clear = rows[rows["verdict"].isin(["higher", "lower"])]
    opening = f"{capitalised(headline.words.name)}, {taken},"
    limits = ""
    if len(clear):
        row = clear.loc[clear["difference"].abs().idxmax()]
        name = study.name_of(row["arm"], row)
        claim = f"{opening} was {_gap(row)} {row['verdict']}{study.under(name)} than under {study.arms[0]}"
        claim += ", the largest clear difference." if len(clear) > 1 else "."
        limits = _where_it_stops(study, rows, row)
    elif (rows["verdict"] == "unclear").any():
        row = rows.loc[rows["difference"].abs().idxmax()]
        largest = with_margin(row["difference"], row["difference_high"], signed=True)
        claim = f"{opening} showed no clear difference from {study.arms[0]}; the largest was {largest}."
    else:
        claim = f"{opening} was {_range(study, rows)}."
    scale = f"It is {headline.words.scale}." if headline.words.scale else ""
    pools_steps = headline.is_mean_of_steps or headline.words.running_total
    context = over_time.leader_at_the_end if pools_steps else over_time.start
    along = trends(study, headline.metric)[:1]
    rest = [scale, _gaps(study, headline), *along, context(study, headline), over_time.settling(study, headline)]
    return [Strong(claim + limits), " ", _joined(rest)]


def _where_it_stops(study: ReportData, rows: pd.DataFrame, best: pd.Series) -> str:
    """The points of a sweep at which the leading arm's difference is reversed, or unclear."""
    own = rows[rows["arm"] == best["arm"]]
    sentences = []
    opposite = "lower" if best["verdict"] == "higher" else "higher"
    for verdict, words in ((opposite, f"It was {opposite} instead"), ("unclear", "There was no clear difference")):
        if names := [study.name_of(row["arm"], row) for _, row in own[own["verdict"] == verdict].iterrows()]:
            sentences.append(f" {words} under {listed(names, most=3)}.")
    return "".join(sentences)


def finding(study: ReportData, headline: Headline) -> list[Text]:
    """Two paragraphs on one metric: its outcomes, and its course."""
    rows = headline.rows
    words = headline.words
    if study.sweep or (rows["verdict"] == "").all() or rows["mean"].nunique() == 1:
        outcome = [f"{_range(study, rows)}.", *trends(study, headline.metric), _tallies(study, rows)]
    else:
        outcome = _contrasts(study, rows)
    scale = f"This is {words.scale}." if words.scale else ""
    opening = f"{capitalised(over_time.how_taken(study, headline))}, it was"
    outcomes = _joined([scale, opening, *outcome, _gaps(study, headline)])
    course = _joined([say(study, headline) for say in (over_time.start, over_time.last_step_alone, over_time.settling)])
    return [[outcomes, " ", Link("See the table.", f"metric-{headline.metric}")], *filter(None, [course])]


def overview(study: ReportData) -> str:
    def extent(numbers: list[int], noun: str) -> str:
        return f"{min(numbers):,} to " * (min(numbers) < max(numbers)) + counted(max(numbers), noun)

    users = [condition.users for condition in study.conditions]
    steps = [condition.settings["steps"] for condition in study.conditions]
    text = f"A simulation of {extent(users, 'user')} over {extent(steps, 'step')}"
    if study.sweep:
        swept = [f"{len(values):,} values of the {study.key_names[key]}" for key, values in study.sweep.items()]
        text += f", across {listed(swept)}"
    if (replications := study.manifest["replications"]) > 1:
        text += f", repeated {replications:,} times with fresh luck"
    if len(study.arms) > 1:
        text += f". It has {len(study.arms)} versions, called arms. The others are compared with {study.arms[0]}"
    return f"{text}." + " A condition is one arm at one point of the sweep." * bool(study.sweep)


def what_intervals_cover(study: ReportData) -> Text:
    coverage = (
        "± gives a 95% interval. It covers luck only: under other assumptions about people, a finding can reverse."
        if study.replicated
        else "With one replication, the numbers have no intervals, and any difference may be luck. "
        "Under other assumptions about people, a finding can also reverse."
    )
    return [f"{coverage} To test those, run ", Code("recloop sensitivity scenario.toml"), " in the result folder."]


def method(study: ReportData) -> str:
    """What the words of the findings mean."""
    text = "Whether a metric has settled is judged from the last third of the run."
    if tests := int(study.results.summary["p_adjusted"].notna().sum()):
        text += (
            f" “Higher” and “lower” mean p < {LEVEL} in a paired t-test against {study.arms[0]}, with Holm's "
            f"correction for the study's {counted(tests, 'test')}. The intervals are not corrected. Where no "
            "difference is clear, more replications may show one."
        )
    return text


def _joined(sentences: list[str]) -> str:
    return " ".join(filter(None, sentences))


def _level(study: ReportData, row: pd.Series) -> str:
    return with_margin(row["mean"], row["high"]) + study.under(study.name_of(row["arm"], row))


def _gap(row: pd.Series) -> str:
    return size_with_margin(row["difference"], row["difference_high"])


def _range(study: ReportData, rows: pd.DataFrame) -> str:
    if len(rows) == 1:
        return _level(study, rows.iloc[0])
    if rows["mean"].nunique() == 1:
        return f"{cell_text(rows['mean'].iloc[0])} wherever it was measured"
    return f"between {listed([_level(study, rows.loc[end]) for end in (rows['mean'].idxmin(), rows['mean'].idxmax())])}"


def _gaps(study: ReportData, headline: Headline) -> str:
    """Runs that gave no value are in no mean."""
    planned = study.manifest["replications"]
    short = headline.rows[headline.rows["replications"] < planned].to_dict("records")
    counts = [f"{row['replications']} of {planned} runs{study.under(study.name_of(row['arm'], row))}" for row in short]
    sentences = [f"It had a value in only {listed(counts, most=4)}, and the means are of those."] if counts else []
    if lacking := [
        condition.name for condition in study.conditions if condition.empty_since and not _has_row(headline, condition)
    ]:
        sentences.append(f"It had no value{study.under(listed(lacking, most=4))}.")
    return _joined(sentences)


def _has_row(headline: Headline, condition: FinishedCondition) -> bool:
    wanted = pd.Series({"arm": condition.arm, **condition.point})
    return bool((headline.rows[wanted.index] == wanted).all(axis="columns").any())


def _tallies(study: ReportData, rows: pd.DataFrame) -> str:
    clauses = []
    for arm, own in rows[rows["verdict"] != ""].groupby("arm", sort=False)["verdict"]:
        counts = [f"{word} at {count:,}" for word in ("higher", "lower") if (count := (own == word).sum())]
        outcome = f"was {listed(counts)}" if counts else "showed no clear difference at any"
        clauses.append(f"{arm} {outcome} of {counted(len(own), 'point')}")
    return f"Compared with {study.arms[0]}, {listed(clauses)}." if clauses and study.sweep else ""


def _contrasts(study: ReportData, rows: pd.DataFrame) -> list[str]:
    others = rows.iloc[1:].sort_values("difference", key=abs, ascending=False, kind="stable")
    sentences = [f"{_level(study, rows.iloc[0])}."]
    for word in ("higher", "lower"):
        if arms := [f"{row['arm']} (by {_gap(row)})" for _, row in others[others["verdict"] == word].iterrows()]:
            sentences.append(f"It was {word} under {listed(arms)}.")
    if unclear := others.loc[others["verdict"] == "unclear", "arm"].tolist():
        sentences.append(f"There was no clear difference under {listed(unclear)}.")
    return sentences
