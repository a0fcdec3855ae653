"""The front as a figure: harm against benefit."""

from itertools import cycle

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from recloop.analyses.frontier.pareto_front import ParetoFront
from recloop.analyses.frontier.sentences import words_for
from recloop.analyses.frontier.settings import BASELINE
from recloop.study.report.style import COLOURS, FAINT, INK, MUTED, styled

_MARKERS = "os^Dv<>P"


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
        best = front.ranking.iloc[0]
        axes.scatter(best["benefit"], best["harm"], s=220, facecolors="none", edgecolors=INK, zorder=4)
        # No point lies in the corner where both goals are best, so the label goes there.
        right = problem.benefit.sign > 0
        top = problem.harm.sign > 0
        axes.annotate(
            f"Recommended: {best['remedy']}",
            (best["benefit"], best["harm"]),
            xytext=(0.98 if right else 0.02, 0.9 if top else 0.1),
            textcoords="axes fraction",
            ha="right" if right else "left",
            arrowprops={"arrowstyle": "-", "color": INK, "linewidth": 0.8, "shrinkB": 8},
        )

        sign = problem.benefit.sign
        limits = axes.get_xlim()
        edge = sign * problem.least_merit(sign * fresh["benefit"][0])
        band = axes.axvspan(edge, limits[sign > 0], color=FAINT, alpha=0.6, linewidth=0, zorder=0)
        axes.set_xlim(limits)
        key += [(line, "front"), (band, f"at most {100 * problem.settings.max_loss:g}% lost")]
        figure.legend(*zip(*key, strict=True), loc="outside right upper", labelspacing=0.9)
        for goal, label in ((problem.benefit, axes.set_xlabel), (problem.harm, axes.set_ylabel)):
            label(f"{words_for(front, goal).title}; {goal.better} is better")
    return figure
