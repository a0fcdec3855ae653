"""Every rule can give every verdict, from made-up results whose answer is known."""

import numpy as np
import pandas as pd
import pytest

from recloop.analyses.reproduce.claims import Verdict, by_cases
from recloop.analyses.reproduce.exposure.claims import LOOP_CLAIMS, Falls, auc_claim, validation_claim
from recloop.analyses.reproduce.exposure.experiments import ARMS, METRICS, Loop, Protocol
from recloop.analyses.reproduce.exposure.verdict_criteria import judge
from recloop.analyses.reproduce.opinion.verdict_criteria import groups_match, matches, trend

YES, DEPENDS, NO = Verdict
NOISE = np.array([-0.01, 0.005, 0.0, 0.01, -0.005])


@pytest.mark.parametrize(("gaps", "verdict"), [([0.01, -0.02], YES), ([0.01, -0.03], DEPENDS), ([0.1, np.nan], NO)])
def test_means_against_a_closed_form(gaps, verdict):
    assert matches(pd.DataFrame({"mean": gaps, "margin": 0.001}), 0.02, "cases").of("", "").verdict == verdict


def test_no_cases_are_no_evidence():
    assert by_cases([]) == NO


def test_a_trend_needs_its_sign_and_significance():
    x = np.arange(10)
    assert trend(x, -x, -1, "").passed == [True]
    assert trend(x, x, -1, "").passed == [False]
    assert trend(x, [5, 1, 8, 3, 6, 2, 9, 0, 7, 10], 1, "").passed == [False]


@pytest.mark.parametrize(("minority", "verdict"), [(5, YES), (20, DEPENDS)])
def test_a_stray_group_counts_unless_rare_and_is_always_reported(minority, verdict):
    minus = np.arange(100) < minority
    runs = pd.DataFrame({"alpha": 0.1, "prejudice": 0.5, "majority": 1 - 2 * minus, "got": 0.3 * minus, "due": 0.0})
    claim = groups_match(runs, "got", "due", 0.02).of("", "")
    assert claim.verdict == verdict
    assert "0.3 ± 0" in claim.measured


@pytest.mark.parametrize(
    ("effects", "verdict"),
    [
        ([(1, 1), (1, 1)], YES),
        ([(1, 1), (0, 1)], YES),
        ([(1, 1), (1, -1)], DEPENDS),
        ([(-1, 1), (1, 1)], DEPENDS),
        ([(0, 0), (1, 1)], DEPENDS),
        ([(1, -1), (-1, 1)], NO),
        ([(0, 1), (0.001, 1)], NO),
    ],
)
def test_the_rule_across_protocols(effects, verdict):
    samples = {str(number): pd.DataFrame(NOISE[:, None] + effect) for number, effect in enumerate(effects)}
    assert judge(samples).verdict == verdict


def test_more_protocols_need_stronger_evidence():
    marginal, nothing = pd.DataFrame(NOISE + 0.011), pd.DataFrame(NOISE)  # p = 0.036
    assert judge({"default": marginal}).verdict == YES
    assert judge({"default": marginal, "other": nothing}).verdict == NO


def loop_where(claim, sign, label):
    """Results in which the claim is plainly true (+1) or plainly false (−1)."""
    index = pd.MultiIndex.from_product([ARMS, range(5), range(2)], names=["arm", "replication", "step"])
    values = np.random.default_rng(0).normal(0, 0.01, (len(index), len(METRICS)))
    rounds = pd.DataFrame(values, index, list(METRICS)).reset_index()
    for part in claim.parts:
        if isinstance(part, Falls):
            rounds.loc[(rounds["arm"] == part.arm) & (rounds["step"] == 0), part.metric] += sign
        else:
            rounds.loc[rounds["arm"] == part.higher, part.metric] += sign
    return Loop(Protocol(label, label), rounds, rounds[rounds["step"] == 1])


@pytest.mark.parametrize("claim", LOOP_CLAIMS, ids=lambda claim: claim.claim)
@pytest.mark.parametrize(("signs", "verdict"), [((1, 1), YES), ((1, -1), DEPENDS), ((-1, -1), NO)])
def test_each_claim_about_the_loop_follows_the_results(claim, signs, verdict):
    loops = [loop_where(claim, sign, label) for sign, label in zip(signs, "ab", strict=True)]
    assert claim.judged(loops).verdict == verdict


@pytest.mark.parametrize(("poisson", "verdict"), [((0.9, 0.9), YES), ((0.7, 0.9), DEPENDS), ((0.7, 0.7), NO)])
def test_the_claim_about_table_1(poisson, verdict):
    scores = pd.concat(
        pd.DataFrame({"cut": cut, "training": "", "poisson": level + NOISE, "popularity": 0.8})
        for cut, level in zip("ab", poisson, strict=True)
    )
    assert auc_claim(scores.reset_index()).verdict == verdict


@pytest.mark.parametrize(
    ("rmse", "ndcg", "verdict"), [(0.9, 0.9, YES), (0.9, 0.7, DEPENDS), (1.1, 0.9, DEPENDS), (1.1, 0.7, NO)]
)
def test_the_claim_about_cross_validation(rmse, ndcg, verdict):
    folds = pd.DataFrame({"fold": 0, "weight": [0.3, 1.0], "rmse": [1.0, rmse], "ndcg": [0.8, ndcg]})
    assert validation_claim(folds).verdict == verdict


@pytest.mark.parametrize(("lead", "best"), [(0.1, "λ = 1;"), (0.001, "λ = 1 and λ = 0.3 (a tie);")])
def test_cross_validation_calls_a_tie_a_tie(lead, best):
    folds = pd.DataFrame({"fold": [*range(5)] * 2, "weight": np.repeat([0.3, 1.0], 5), "ndcg": [*NOISE, *[lead] * 5]})
    assert f"nDCG is best at {best}" in validation_claim(folds.assign(rmse=1.0)).measured
