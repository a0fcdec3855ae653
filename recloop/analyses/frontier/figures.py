"""The figures: what each remedy changes at its best, and the front of harm against benefit."""

from itertools import cycle

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from recloop.analyses.frontier.answer import words_for
from recloop.analyses.frontier.pareto_front import BASELINE_ROW, ParetoFront
from recloop.analyses.frontier.settings import BASELINE
from recloop.study.report.formatting import cell_text
from recloop.study.report.interval_plot import Estimate, interval_plot
from recloop.study.report.labels import capitalised
from recloop.study.report.style import COLOURS, FAINT, INK, MUTED, styled

_MARKERS = "os^Dv<>P"


def draw_changes(front: ParetoFront) -> Figure:
    problem = front.problem
    colours = dict(zip((remedy.name for remedy in problem.remedies), cycle(COLOURS)))
    estimates = []
    for column, goal in problem.goals.items():
        title = f"{capitalised(words_for(front, goal).name)}; {goal.better} is better"
        for row in front.ranking.to_dict("records"):
            mean, low, high = (row[f"{column}_change{end}"] for end in ("", "_low", "_high"))
            colour = colours.get(row["remedy"], INK)
            is_clear = not low <= 0 <= high or row["remedy"] == BASELINE
            estimates.append(Estimate(title, row["remedy"], mean, low, high, colour, is_clear, cell_text(row[column])))
    with styled():
        figure = interval_plot(estimates, "Difference from the baseline", "level")
        sign = problem.benefit.sign
        level = front.fresh["benefit"][BASELINE_ROW]
        budget = sign * problem.least_merit(sign * level) - level
        figure.axes[1].axvline(budget, color=INK, linewidth=0.8, linestyle="--")
    return figure


def draw_front(front: ParetoFront) -> Figure:
    problem = front.problem
    fresh = front.fresh
    names = [remedy.name for remedy in problem.remedies]
    looks = [(BASELINE, INK, "X"), *zip(names, cycle(COLOURS), cycle(_MARKERS))]
    with styled():
        figure = Figure(figsize=(8, 4.6), layout="constrained")
        axes = figure.subplots()
        key: list[tuple[Artist, str]] = []
        for name, colour, marker in looks:
            tried = front.trials[front.trials["remedy"] == name]
            own = fresh[fresh["remedy"] == name]
            axes.scatter(tried["benefit"], tried["harm"], s=12, color=colour, marker=marker, alpha=0.3, linewidths=0)
            across, up = (own[f"{goal}_high"] - own[goal] for goal in ("benefit", "harm"))
            bars = axes.errorbar(
                own["benefit"], own["harm"], up, across, ls="", marker=marker, ms=5.5, color=colour, elinewidth=1
            )
            key.append((bars.lines[0], name))
        (line,) = axes.plot(front.table["benefit"], front.table["harm"], color=MUTED, linewidth=1, zorder=1)
        tied = front.ranking.query("tied")
        ring = axes.scatter(tied["benefit"], tied["harm"], s=220, facecolors="none", edgecolors=INK, zorder=4)

        sign = problem.benefit.sign
        limits = axes.get_xlim()
        edge = sign * problem.least_merit(sign * fresh["benefit"][0])
        band = axes.axvspan(edge, limits[sign > 0], color=FAINT, alpha=0.6, linewidth=0, zorder=0)
        axes.set_xlim(limits)
        key += [
            (line, "front"),
            (band, f"at most {100 * problem.settings.max_loss:g}% lost"),
            (ring, "least harm there"),
        ]
        figure.legend(*zip(*key, strict=True), loc="outside right upper", labelspacing=0.9)
        for goal, label in ((problem.benefit, axes.set_xlabel), (problem.harm, axes.set_ylabel)):
            label(f"{words_for(front, goal).title}; {goal.better} is better")
    return figure
