"""Worlds that run out of users, items or creators."""

import re

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import recloop
from recloop import InputError, LoopModel
from recloop.model.result_tables import tables_of
from recloop.study.report import write_report
from recloop.study.terminal import print_results

ITEMS = {"kind": "synthetic", "items": 6, "warm_up": 2}
CATALOGUES = {
    "two sides": {},
    "retiring": {"catalogue": ITEMS | {"lifetime": 2}},
    "trickling": {"catalogue": ITEMS | {"lifetime": 1, "arrivals": 0.5, "stance": [0, 1, -1]}},
    "creators quit": {"catalogue": ITEMS | {"lifetime": 2}, "creators": {"count": 2, "floor": 9, "patience": 2}},
    "few posts": {
        "catalogue": {"kind": "posts", "rate": 0.1, "lifetime": 1},
        "network": {"kind": "random", "degree": 2},
    },
}


def text_of(results):
    return re.sub(r"<[^>]+>", "", results._repr_html_())


def run(**scenario):
    return recloop.run({"seed": 0} | scenario, jobs=1, report=False)


def test_likeness_by_stance_goes_on_while_only_neutral_items_are_on_offer(finished):
    recommender = {"kind": "mmr", "similarity": "stance", "inner": "random"}
    model = finished(CATALOGUES["trickling"], steps=8, recommender=recommender, users={"count": 5})
    assert (tables_of(model)["items"].to_pandas().query("joined > 0").stance == 0).any()


def test_a_bandit_is_still_refused_where_no_item_can_have_a_stance():
    with pytest.raises(InputError, match="both signs"):
        LoopModel(seed=0, catalogue=ITEMS | {"stance": 0, "arrivals": 1}, recommender="softmax")


@pytest.mark.parametrize("every", [1, 100])
def test_running_totals_keep_their_last_value_whichever_rows_are_kept(finished, every):
    world = CATALOGUES["few posts"] | {"catalogue.rate": 1, "users": {"count": 20, "group": "side"}}
    record = {"twin": True, "every": every, "closing_share": 0.9}
    emptied = finished(world, steps=9, record=record, changes=[{"step": 4, "leaving.rate": 1}])
    # They leave at the end of the fifth step, so their clicks in it count, and they were last measured in the fourth.
    fourth, fifth = (finished(world, steps=steps, record={"twin": True}) for steps in (4, 5))
    outcomes = emptied.recorder.outcomes()
    for metrics, last in ((("ctr", "click_gain"), fifth), (("distortion", "reach_gini"), fourth)):
        assert [outcomes[name] for name in metrics] == [last.recorder.row[name] for name in metrics]
    assert np.isnan(outcomes["opinion_variance"])
    groups, before = (tables_of(model)["groups"].to_pandas().tail(2) for model in (emptied, fifth))
    assert groups.step.tolist() == [9, 9] and groups.users.tolist() == [0, 0]
    assert groups.ctr.tolist() == before.ctr.tolist()


def test_every_run_counts_where_some_lose_all_their_users(capsys):
    arms = {"stay": {"leaving.rate": 0.001}, "go": {"leaving.rate": 0.2}, "flee": {"leaving.rate": 1}}
    results = run(steps=12, replications=6, users={"count": 10}, arms=arms)
    assert results.summary.query("metric == 'ctr'").replications.tolist() == [6, 6, 6]
    empty = results.metrics.query("arm == 'go' and active_users == 0").groupby("replication").step.min()
    assert 1 < len(empty) < 6
    print_results(results)
    printed = capsys.readouterr().out
    assert [row.split()[0] for row in printed.partition("─\n")[2].partition("\n\n")[0].splitlines()] == list(arms)
    for text in (text_of(results), printed):
        assert text.index("The platform emptied") < text.index("Click-through rate")
        assert f"in {len(empty)} of 6 runs under go (from step {empty.min()} at the earliest)" in text
        assert "in 6 of 6 runs under flee (from step 1)" in text
        assert f"({6 - len(empty)} of 6 runs)" in text and "no value" in text


def test_an_empty_catalogue_leads_the_report_and_has_not_settled():
    arms = {"random": {"recommender": "random"}, "greedy": {"recommender": "epsilon_greedy"}}
    catalogue = ITEMS | {"items": 40, "lifetime": 10}
    text = text_of(run(steps=30, replications=2, users={"count": 10}, catalogue=catalogue, arms=arms))
    warning = "The catalogue emptied. Nothing was left to show in 2 of 2 runs under random (from step 10)"
    assert text.index(warning) < text.index("Click-through rate")
    assert "cut short" in text and "settled" not in text


def test_a_report_is_written_when_nobody_is_left():
    results = run(steps=3, users={"count": 4, "group": "side"}, leaving={"rate": 1}, record={"metrics": ["ctr"]})
    write_report(results)
    assert "The platform emptied" in (results.folder / "report.html").read_text()


def test_the_count_of_users_leads_and_the_course_of_opinions_can_be_drawn_when_all_leave_dissatisfied():
    results = run(steps=3, users={"count": 4}, leaving={"kind": "dissatisfied", "rate": 1, "halving": 1e9})
    assert results.headlines[0] == "active_users"
    (line,) = results.plot("opinion_variance").axes[0].lines
    assert list(line.get_xdata()) == [0]


def test_a_search_says_that_its_world_emptied(command, tmp_path):
    (tmp_path / "search.toml").write_text(
        "steps = 5\nusers.count = 9\nleaving.rate = 0.9\n[frontier]\ntrials = 4\nfresh_replications = 2\n"
        'benefit = "ctr"\nharm = "distortion"\n'
        "remedies.explore.recommender.epsilon = { range = [0.1, 0.5] }\n"
    )
    status, out, errors = command("frontier", "search.toml", "--jobs", 1)
    assert not status, errors
    assert "The platform emptied" in out


@settings(max_examples=6, phases=[Phase.generate])  # shrinking whole studies takes minutes
@given(
    world=st.sampled_from(list(CATALOGUES.values())),
    extras=st.fixed_dictionaries(
        {},
        optional={
            "users.group": st.just("side"),
            "network": st.just({"kind": "random", "degree": 2}),
            "record.twin": st.just(True),
            "record.every": st.just(4),
            "record.closing_share": st.just(0.5),
            "joining.rate": st.just(0.3),
            "boredom.strength": st.just(0.3),
            "sweep": st.just({"users.count": [3, 4]}),
        },
    ),
    rate=st.sampled_from([0.1, 0.4, 1]),
    recommender=st.sampled_from(["random", "softmax", "engagement"]),
)
def test_the_numbers_of_any_emptying_world_agree_with_its_tables(world, extras, rate, recommender):
    arms = {"first": {"leaving.rate": rate}, "second": {"leaving.rate": 0.3}}
    changes = [{"step": 3, "recommender": recommender}]
    scenario = {"steps": 6, "replications": 2, "users.count": 4, "recommender": "random", "record.log": True}
    results = run(**scenario | world | extras, arms=arms, changes=changes)
    assert not results.manifest["failures"]
    index = ["arm", "replication", *results.manifest["sweep"]]
    outcomes = results.outcomes.set_index(index)
    present = results.users.assign(here=results.users.left.isna()).groupby(index).here.sum().reindex(outcomes.index)
    np.testing.assert_allclose(outcomes.ctr, results.log.groupby(index).clicked.mean().reindex(outcomes.index))
    assert outcomes.opinion_variance.isna().equals(present == 0)
    if results.has("groups"):
        sizes = results.groups.query("step == 6").groupby(index).users.sum()
        assert sizes.reindex(outcomes.index).tolist() == present.tolist()
    text = text_of(results)
    assert ("The platform emptied" in text) == (present == 0).any()
    assert not re.search(r"\bnan\b| \(\)|was +[.,]|was +(under|with)\b", text)
    print_results(results)
