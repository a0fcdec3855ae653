"""The opinion paper's figures in its own order and numbering, with their captions."""

import re
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from recloop import theory
from recloop.analyses.reproduce.claims import Claim
from recloop.analyses.reproduce.opinion import figures, trajectories
from recloop.analyses.reproduce.opinion.experiments import EPSILON, EVEN, LEANING, RANDOM, STUBBORN, Simulations
from recloop.analyses.reproduce.opinion.trajectories import CANDIDATES, PREJUDICE, STEPS, follow, trajectory
from recloop.analyses.reproduce.opinion.verdict_criteria import METHOD
from recloop.analyses.reproduce.publish import Paper
from recloop.study.report.page import Block, Bullets, Heading, Link, Picture
from recloop.study.report.pictures import picture
from recloop.study.report.style import styled

_SOURCE = (
    "Figures 2–13 of Rossi, Polderman and Frasca, “The closed loop between opinion formation and personalised "
    "recommendations”, simulated with recloop. Dashed lines are the paper's closed forms; none is fitted."
)
_TERMS = {
    "Opinion": "one user's view, from −1 to +1. At each step the user is shown one article, whose stance is −1 or +1.",
    "Prejudice": "the user's fixed leaning, from −1 to +1, and their first opinion.",
    "α, β and γ": "the weights of the prejudice (α), the present opinion (β) and the article's stance (γ) in the next "
    "opinion. They sum to 1.",
    "ε": "the exploration rate: the chance that the recommender shows the stance that has been clicked less often. "
    "At ε = 0.5 it is random.",
    "Majority": "the stance that one user was shown most often in one simulation: +1 or −1. It counts articles, "
    "not people.",
    "Click-through rate": "the share of the articles shown that the user clicked on, from 0 to 1.",
    "Discrepancy": "the gap between the average opinions under a +1 majority and under a −1 majority, from 0 to 2.",
    "Distortion and click gain": "the change in average opinion, and in click-through rate, from those under random "
    "recommendations. 0 is no change.",
    "Closed form": "a formula of the paper for the long run. Equations and figures have the paper's numbers.",
}
_CHOICES = (
    "The paper judges agreement by eye. The tolerances and tests are ours.",
    "Figure 8 gives neither its length nor its prejudices. We use Figure 7's 5,000 steps, and uniform prejudices.",
    "The 50 random settings of Figures 10, 12 and 13 are our own draw. The setting α = γ = 0 has no discrepancy, "
    "so Figure 10 leaves it out.",
    "A simulation that shows both sides equally often counts as a −1 majority.",
)


def _links(claim: Claim) -> list[Link]:
    figures_named = re.split("[;:]", claim.paper)[0]  # equations and values follow
    return [Link(f"Figure {number}", f"figure-{number:0>2}") for number in re.findall(r"\d+", figures_named)]


_CENTRAL = ("Opinions split in two, around the closed forms", "Personalising wins more clicks than chance")
PAPER = Paper("The opinion paper, reproduced", "Rossi, Polderman and Frasca", _CENTRAL, _SOURCE, METHOD, _TERMS, _links)


def opening_figure(out: Path, runs: Simulations) -> Picture:
    caption = (
        "Users who start neutral, by what they were shown: means with 95% intervals, which may be narrower than "
        "their dots. “Theory” is the paper's closed form."
    )
    with styled():
        return picture(figures.neutral_users(runs), out, "neutral-users", caption)


def evidence(out: Path, runs: Simulations, each: int) -> list[Block]:
    with styled():
        pictures = [
            picture(figure, out, f"figure-{number:02}", f"Figure {number}. {caption}")
            for number, (figure, caption) in enumerate([*_single_users(), *_many_users(runs, each)], start=2)
        ]
    return [Heading("Figures"), *pictures, Heading("Our choices"), Bullets(_CHOICES)]


def _single_users() -> Iterator[tuple[Figure, str]]:
    personal = follow(EPSILON)
    random = follow(RANDOM)

    def whole_and_start(runs: trajectories.Trajectories) -> Figure:
        user = runs.typical(1)
        return trajectory(runs, (f"All {STEPS:,} steps", user, STEPS), ("The first 100", user, 100))

    yield trajectories.click_model(), "Confirmation bias: the chance of a click (equation 2)."
    yield (
        whole_and_start(personal),
        f"A typical +1 majority: the median one among {CANDIDATES} users. "
        f"Prejudice {PREJUDICE}, {_weights(EVEN)}, ε = {EPSILON}.",
    )
    yield (
        trajectory(personal, ("A −1 majority", personal.typical(-1), STEPS), ("A late +1", personal.convert(), STEPS)),
        "The same settings can end otherwise: the median −1 majority, and the +1 majority that began furthest behind.",
    )
    yield whole_and_start(random), f"The same kind of user under random recommendations, ε = {RANDOM}."


def _many_users(runs: Simulations, each: int) -> Iterator[tuple[Figure, str]]:
    stubborn = f"{_weights(STUBBORN)}, 5,000 steps"
    yield (
        figures.split(runs),
        f"Personalising splits like users in two. {each:,} simulations a prejudice; {_weights(EVEN)}, 1,000 steps.",
    )
    yield figures.thresholds(runs), f"Which majority a prejudice allows. {each:,} simulations of each; {stubborn}."
    yield figures.extremity(runs), f"Outside the shade, opinions end more extreme. {each:,} simulations; {stubborn}."
    yield figures.clicks(runs), "Clicks against opinion, in the simulations of Figure 7."
    yield (
        figures.clicks_by_discrepancy(runs),
        f"Clicks against the discrepancy. Each mark is one setting of α, β and γ: {each:,} simulations of 1,000 steps.",
    )
    yield (
        figures.trade_off(runs),
        f"What distortion buys. {each // 10} simulations at each of 17 values of ε; prejudice {LEANING}, {stubborn}.",
    )
    yield (
        figures.simplex(runs, 0.0),
        (
            "Prejudice 0, over all weights. Each corner gives all the weight to one of α, β and γ. "
            "The dots are the settings of Figure 10."
        ),
    )
    yield (
        figures.simplex(runs, LEANING),
        f"The same with prejudice {LEANING}. {_beyond_the_threshold(runs)}",
    )


def _beyond_the_threshold(runs: Simulations) -> str:
    points = runs.by_weights(LEANING)
    beyond = points[theory.prejudice_threshold(points["alpha"], points["gamma"], EPSILON) < LEANING]
    minus = 1 - beyond["plus"]
    theory_says = "Left of the dashed line, equation 20 says that a −1 majority cannot last in the long run."
    if not minus.any():
        return f"{theory_says} None of these simulations had one."
    return (
        f"{theory_says} In 1,000 steps it still occurred at {(minus > 0).sum()} of the {len(minus)} settings there, "
        f"at most in {minus.max():.1%} of runs."
    )


def _weights(user: dict[str, float]) -> str:
    return f"α = {user['alpha']}, γ = {user['gamma']}"
