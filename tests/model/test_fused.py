"""The fused loop against the separate stages."""

import os
import signal

import numpy as np
import pytest
from scipy import special, stats

import recloop
from recloop import LoopModel
from recloop.core.kernels.compiled import kernel
from recloop.core.kernels.scalar_functions import gamma_draw, logistic
from recloop.metrics.moments import moments_of
from recloop.model.fused import FusedSteps
from recloop.model.result_tables import tables_of


class Extremes(recloop.Metric):
    def measure(self, now):
        return np.abs(now.users.opinion).max()


class FirstClicks(recloop.Metric):
    of_slates = True

    def measure(self, now):
        return now.feedback.clicked[:5].sum() + now.shown.opinion[0]


CASES = {
    "default": {},
    "several blocks": {"users.count": 70_001, "steps": 5},
    "random": {"recommender": "random", "response.base_rate": 0.1},
    "own click rates": {"response.base_rate": {"kind": "beta_by_mean", "mean": 0.6, "sd": 0.25}},
    "softmax, clicked_only": {"recommender": {"kind": "softmax", "forgetting": 0.1}, "opinion": "clicked_only"},
    "ucb, bounded_confidence": {"recommender": "ucb", "opinion": "bounded_confidence", "response": "relevance"},
    "thompson, backfire": {"recommender": "thompson", "opinion": {"kind": "backfire", "alpha": [0.1, 0.3]}},
    "changes": {"changes": [{"step": 9, "recommender": "random"}, {"step": 14, "recommender": "epsilon_greedy"}]},
    "twin and groups": {"record": {"twin": True, "every": 7, "closing_share": 0.1}, "users.group": "side"},
    "groups": {"record.costly_every": 6, "users.group": "side"},
    "own metrics": {"metrics": {"extremes": Extremes, "first": FirstClicks}},
}


def history(settings, interrupted=False):
    model = LoopModel({"seed": 1, "steps": 30, "users.count": 1500}, **settings)
    if interrupted:
        model.step()
        model.user_agents[model.recorder.panel.serials[0]].remove()
        recloop.UserAgent(model)
    model.run_model()
    # As text, so that NaN equals NaN, and 0.0 does not equal −0.0.
    tables = {name: repr(table.slice(0, 2000).to_pydict()) for name, table in tables_of(model).items()}
    last_step = [
        model.feedback.items,
        model.feedback.clicked,
        model.world.chance,
        model.world.step_state.pulls["media"],
    ]
    return model, (
        tables,
        repr(model.recorder.outcomes()),
        [array.tobytes() for array in (*last_step, model.users.opinion)],
    )


@pytest.mark.parametrize(("case", "interrupted"), [*((case, False) for case in CASES), ("default", True)])
def test_both_paths_give_identical_tables(case, interrupted, monkeypatch):
    model, fused = history(CASES[case], interrupted)
    assert model.fused.can_run and model.steps == model.config.steps
    monkeypatch.setattr(FusedSteps, "suit", lambda rules: False)
    assert fused == history(CASES[case], interrupted)[1]


def test_a_leap_takes_many_steps_and_stops_at_a_change():
    model = LoopModel(seed=0, steps=50, changes=[{"step": 20, "recommender.epsilon": 0.3}])
    assert [model.leap(), model.leap(), model.running] == [20, 30, False]


def test_a_subclass_sees_every_step():
    class Watching(LoopModel):
        def step(self):
            super().step()
            self.seen.append(self.users.opinion.mean())

    model = Watching(seed=0, steps=9)
    model.seen = []
    model.run_model()
    assert model.seen == pytest.approx(model.datacollector.model_vars["opinion_mean"][1:], abs=1e-12)


@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_ctrl_c_waits_for_the_leap_and_the_run_can_go_on(monkeypatch, finished):
    run, model = FusedSteps.run_ahead, LoopModel(seed=0, steps=1500, users={"count": 10})
    with monkeypatch.context() as patch:
        patch.setattr(FusedSteps, "run_ahead", lambda *arguments: (signal.raise_signal(signal.SIGINT), run(*arguments)))
        with pytest.raises(KeyboardInterrupt):
            model.run_model()
    assert model.steps == 1000
    model.run_model()
    assert np.array_equal(model.users.opinion, finished(steps=1500, users={"count": 10}).users.opinion)


def test_moments_of_many_blocks_agree_with_scipy():
    opinion = np.sort(np.random.default_rng(0).beta(2, 5, 100_000))
    expected = [opinion.mean(), *stats.moment(opinion, [2, 3, 4]), np.mean(opinion > 0.5 + 1e-9)]
    np.testing.assert_allclose(moments_of(opinion, np.full(100_000, 0.5)), expected, rtol=1e-10)


@kernel
def logistics(values):
    return [logistic(x) for x in values]


@kernel
def log_gammas(shape, key, count):
    return [np.log(draw[0]) + draw[1] for draw in [gamma_draw(shape, key, user) for user in range(count)]]


def test_the_logistic_agrees_with_scipy():
    values = np.linspace(-50, 50, 2001)
    np.testing.assert_allclose(logistics(values), special.expit(values), rtol=0, atol=1e-9)


@pytest.mark.parametrize("shape", [0.001, 0.5, 1.0, 7.5, 400.0])
def test_gamma_draws_follow_their_distribution(shape):
    assert stats.kstest(log_gammas(shape, np.uint64(2**63 + 12345), 50_000), "loggamma", (shape,)).pvalue > 1e-3
