"""The claims of the opinion paper's section 3 and appendix."""

import numpy as np
import pandas as pd
from scipy import stats

from recloop import theory
from recloop.analyses.reproduce.claims import SIGNIFICANCE, Claim, mean_text
from recloop.analyses.reproduce.opinion.experiments import EPSILON, LEANING, STUBBORN, Simulations
from recloop.analyses.reproduce.opinion.verdict_criteria import (
    COMMON,
    CTR_TOLERANCE,
    NEARLY_ALL,
    OPINION_TOLERANCE,
    Check,
    group_means,
    groups_match,
    majority_groups,
    matches,
    share_text,
    trend,
)
from recloop.study.statistics import holm, interval

_EDGES = {"gamma": 0.5, "alpha": 0.9}  # the click-through rate where that weight is 0


def claims_of(runs: Simulations) -> list[Claim]:
    return [*_lock_in(runs), *_impact(runs), *_weights(runs.by_weights(0.0), runs.by_weights(LEANING))]


def _lock_in(runs: Simulations) -> list[Claim]:
    both = pd.concat([runs.even, runs.stubborn])
    unbiased = group_means(runs.random["average_opinion"] - runs.random["limit_opinion"], runs.random["prejudice"])
    return [
        _definite_majority(both).of("A trajectory is dominated by one side", "Figures 3, 4, 6 and 7"),
        _more_clicks(runs.even, runs.random).of("Personalising wins more clicks than chance", "Figures 3 and 5"),
        matches(unbiased, OPINION_TOLERANCE, "prejudices").of(
            "Random recommendations leave the opinion unbiased", "Figure 6, left; equation 10 with ε = 0.5"
        ),
        groups_match(both, "average_opinion", "limit_opinion", OPINION_TOLERANCE).of(
            "Opinions split in two, around the closed forms", "Figures 6 and 7; equations 10 and 11"
        ),
        _discrepancy(both).of("The gap between the majorities does not depend on prejudice", "Figure 6; equation 12"),
        _thresholds(runs.stubborn).of(
            "A strong prejudice allows only its own majority; a weak one allows both", "Figure 7; equations 19 and 20"
        ),
    ]


def _impact(runs: Simulations) -> list[Claim]:
    stubborn = runs.stubborn
    tuned = runs.exploration
    off_curve = tuned["gain"] - theory.click_gain_from_distortion(tuned["distortion"], LEANING, **STUBBORN)
    plus = tuned[tuned["plus"]].groupby("epsilon")[["distortion", "gain"]].mean()
    return [
        _more_extreme(runs.population).of("Most opinions end more extreme than the prejudice", "Figure 8"),
        groups_match(stubborn, "ctr", "limit_ctr", CTR_TOLERANCE).of(
            "Click-through rates follow the closed forms", "Figure 9; equations 17 and 18"
        ),
        trend(stubborn["average_opinion"].abs(), stubborn["ctr"], 1, "extremity and click-through rate").of(
            "More extreme users click more", "Figure 9"
        ),
        matches(group_means(off_curve, tuned["epsilon"]), CTR_TOLERANCE, "values of ε").of(
            "Click gain and distortion lie on one curve, whatever ε", "Figure 11; equation 24"
        ),
        (
            trend(plus.index, plus["distortion"], -1, "ε and the + majority's distortion")
            & trend(plus.index, plus["gain"], -1, "ε and its click gain")
        ).of("More randomness lessens the distortion, and costs clicks", "Figure 11; equations 22 and 23"),
    ]


def _weights(neutral: pd.DataFrame, leaning: pd.DataFrame) -> list[Claim]:
    # The user who is all memory has no discrepancy.
    moving, leaning = (points[points["alpha"] + points["gamma"] > 0] for points in (neutral, leaning))
    off_line, lift = (p["ctr"] - theory.ctr_from_discrepancy(p["discrepancy"], EPSILON) for p in (moving, leaning))
    above = Check(
        [bool(interval(lift)["low"] > 0)],
        f"The mean gap to equation 21 is {mean_text(lift, signed=True)}.",
        "The 95% interval of the mean gap to equation 21 is above 0.",
    )
    off_edges = pd.concat({weight: moving["ctr"][moving[weight] == 0] - ctr for weight, ctr in _EDGES.items()})
    return [
        matches(pd.DataFrame({"mean": off_line, "margin": moving["ctr_margin"]}), CTR_TOLERANCE, "settings").of(
            "Without prejudice, clicks are linear in the discrepancy", "Figure 10; equation 21"
        ),
        (above & trend(leaning["discrepancy"], leaning["ctr"], 1, "discrepancy and click-through rate")).of(
            "With prejudice, clicks are higher and still rise with the discrepancy", "Figures 10 and 13"
        ),
        _even_odds(neutral).of("Without prejudice, both majorities are equally likely", "Figure 12: about 0.5"),
        matches(group_means(off_edges, off_edges.index.get_level_values(0)), CTR_TOLERANCE, "edges").of(
            "Without prejudice, clicks rise from the edge γ = 0 to the edge α = 0", "Figure 12: from 0.5 to 0.9"
        ),
        trend(leaning["gamma"] - leaning["alpha"], leaning["plus"], -1, "γ − α and the chance of that majority").of(
            "With prejudice, the agreeing majority grows less likely with γ − α", "Figure 13"
        ),
    ]


def _definite_majority(runs: pd.DataFrame) -> Check:
    figures = group_means(runs["average_stance"].abs() >= 0.5, runs["alpha"])
    shares = figures["mean"]
    least = share_text(shares.min(), figures["size"][shares.idxmin()])
    return Check(
        (shares >= NEARLY_ALL).tolist(),
        f"One side fills three quarters of the steps in at least {least} of each figure's runs.",
        f"In each of Figures 6 and 7, one side fills three quarters of the steps in at least {NEARLY_ALL:.0%} of runs.",
    )


def _more_clicks(personal: pd.DataFrame, random: pd.DataFrame) -> Check:
    gain = personal["ctr"] - random["ctr"].to_numpy()
    return Check(
        [bool(interval(own)["low"] > 0) for _, own in gain.groupby(personal["prejudice"])],
        f"The click-through rate is {mean_text(personal['ctr'])} against {mean_text(random['ctr'])}.",
        "At each prejudice, the 95% interval of the paired gain is above 0.",
    )


def _discrepancy(runs: pd.DataFrame) -> Check:
    gap = theory.discrepancy(runs["alpha"], runs["gamma"], runs["epsilon"])
    groups = majority_groups(runs.assign(rest=runs["average_opinion"] - runs["majority"] * gap / 2), "rest")
    sides = groups[groups["share"] >= COMMON].unstack("majority")
    gaps = {"mean": sides["mean", 1] - sides["mean", -1], "margin": np.hypot(sides["margin", 1], sides["margin", -1])}
    return matches(pd.DataFrame(gaps).dropna(), OPINION_TOLERANCE, "prejudices with two common majorities")


def _thresholds(runs: pd.DataFrame) -> Check:
    threshold = theory.prejudice_threshold(epsilon=EPSILON, **STUBBORN)
    plus = runs.groupby("prejudice")["plus"].mean()
    agreeing = np.where(plus.index < 0, 1 - plus, plus)
    each = len(runs) // len(plus)
    strong = np.abs(plus.index) > threshold
    return Check(
        np.where(strong, agreeing >= NEARLY_ALL, (plus > 0) & (plus < 1)).tolist(),
        f"The opposing majority has at most {share_text(1 - agreeing[strong].min(), each)} of runs "
        f"beyond ±{threshold:.2f}, and at least {share_text(1 - agreeing[~strong].max(), each)} within.",
        f"At each prejudice beyond the threshold, at least {NEARLY_ALL:.0%} of runs agree with it; within, both occur.",
    )


def _more_extreme(runs: pd.DataFrame) -> Check:
    share = interval(runs["average_opinion"].abs() > runs["prejudice"].abs())
    return Check(
        [bool(share["low"] > 2 / 3)],
        f"{share['mean']:.0%} do ({share['low']:.0%} to {share['high']:.0%}).",
        "The paper's “large majority”: the 95% interval of the share is above two thirds.",
    )


def _even_odds(points: pd.DataFrame) -> Check:
    p = [stats.binomtest(round(plus * n), n).pvalue for plus, n in zip(points["plus"], points["count"], strict=True)]
    least, most = (share_text(share, points["count"].min()) for share in points["plus"].agg(["min", "max"]))
    return Check(
        (holm(p) >= SIGNIFICANCE).tolist(),
        f"The chance of a + majority is from {least} to {most}.",
        f"At each setting, a binomial test does not reject ½ (p ≥ {SIGNIFICANCE}, Holm-corrected).",
    )
