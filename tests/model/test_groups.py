from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop import Column, InputError, LoopModel, Metric, UserAgent
from recloop.model.result_tables import tables_of

SIDES = {"users.group": "side"}


def table(model, name):
    return tables_of(model)[name].to_pandas()


def last_rows(model):
    return table(model, "groups").query(f"step == {model.steps}").set_index("group")


class Extremity(Metric):
    title: ClassVar[str] = "Distance from the middle"

    def measure(self, now):
        return np.abs(now.users.opinion).mean()


class ClicksSoFar(Metric):
    of_slates: ClassVar[bool] = True
    _clicks: int = 0

    def measure(self, now):
        self._clicks += now.feedback.clicked.sum()
        return self._clicks


class ClicksInAColumn(Metric):
    of_slates: ClassVar[bool] = True
    _clicks = Column(int)

    def measure(self, now):
        self._clicks += now.feedback.clicked.sum(axis=1)
        return self._clicks.sum()


class Ratings(Metric):
    def measure(self, now):
        return now.latest_history.ratings.nnz


class EarlierRatings(Metric):
    def measure(self, now):
        return now.history.times_rated.sum()


class Arcs(Metric):
    def measure(self, now):
        return now.ties.matrix.nnz


class Moved(Metric):
    _start: np.ndarray | None = None

    def measure(self, now):
        if self._start is None:
            self._start = now.users.opinion.copy()
        return np.abs(now.users.opinion - self._start).sum()


class Gap(Metric):
    def measure(self, now):
        means = pd.Series(now.users.opinion).groupby(now.users.group).mean()
        return means["plus"] - means["minus"]


class GapOfEveryone(Gap):
    by_group: ClassVar[bool] = False


class Typed(UserAgent):
    stubborn = Column(bool, start=lambda self, new: new.serial % 3 == 0)


def test_own_metrics_are_split_as_by_hand(small_world):
    metrics = {"far": Extremity, "ratings": Ratings, "earlier": EarlierRatings, "arcs": Arcs, "items": "gini"}
    metrics |= {"hits": "hit_rate", "opposed": "cross_cutting", "gain": "click_gain"}
    model = LoopModel(small_world, metrics=metrics, **SIDES, **{"record.twin": True, "catalogue.stance": [1, -1]})
    for _ in range(3):
        earlier = model.world.history
        opinion_before = model.users.opinion.copy()
        model.step()
    rows = last_rows(model)
    assert list(rows.index) == ["minus", "plus"] and "items" not in rows
    users = model.users
    twins = model.twin.world.users
    for label, row in rows.iterrows():
        own = users.group == label
        assert row.far == pytest.approx(np.abs(users.opinion[own]).mean())
        assert row.opinion_variance == pytest.approx(users.opinion[own].var())
        assert row.ratings == np.count_nonzero(model.world.history.ratings.toarray()[own])
        assert row.earlier == np.count_nonzero(earlier.ratings.toarray()[own])
        assert row.arcs == np.count_nonzero(model.ties.matrix.toarray()[own][:, own])
        assert row.hits == pytest.approx(model.feedback.clicked[own].mean())
        assert row.opposed == pytest.approx((model.feedback.stance[own] * opinion_before[own, None] < 0).mean())
        assert row.gain == pytest.approx((users.clicks[own] - twins.clicks[own]).sum() / users.shown[own].sum())


@pytest.mark.parametrize("turnover", [{}, {"leaving.rate": 0.1, "joining.rate": 3}])
def test_a_metric_that_remembers_sees_every_step_of_its_own_group(finished, turnover):
    metrics = {"so_far": ClicksSoFar, "in_column": ClicksInAColumn}
    model = finished(SIDES, turnover, {"users.count": 50}, steps=7, metrics=metrics, record={"every": 3})
    everyone = model.world.everyone("users")
    for label, row in last_rows(model).iterrows():
        own = everyone.group == label
        assert row.so_far == everyone.clicks[own].sum()
        assert row.ctr == everyone.clicks[own].sum() / everyone.shown[own].sum()
        assert row.in_column == everyone.clicks[own & np.isin(everyone.left, [-1, 7])].sum()


def test_a_plain_array_follows_its_group_as_members_leave(finished):
    model = finished(SIDES, {"users.count": 50, "leaving.rate": 0.1}, steps=5, metrics={"moved": Moved})
    moved = pd.Series(np.abs(model.users.opinion - model.users.prejudice)).groupby(model.users.group).sum()
    assert last_rows(model).moved.to_dict() == pytest.approx(moved.to_dict())


def test_a_metric_that_compares_groups_has_no_value_for_one():
    model = LoopModel(SIDES, metrics={"gap": Gap})
    assert table(model, "groups").gap.isna().all() and model.datacollector.model_vars["gap"][0] > 0
    assert "gap" not in table(LoopModel(SIDES, metrics={"gap": GapOfEveryone}), "groups")


def test_the_fused_loop_records_groups_at_a_last_step_off_the_interval(finished):
    model = finished(SIDES, {"users.count": 20}, steps=13, record={"costly_every": 10})
    assert table(model, "groups").step.unique().tolist() == [0, 10, 13]


@pytest.mark.parametrize(
    ("group", "labels"),
    [
        ("prejudice", ["Q4", "Q1", "Q3", "Q2", "Q2", "Q4"]),
        ({"column": "prejudice", "quantiles": 2}, ["Q2", "Q1", "Q2", "Q1", "Q1", "Q2"]),
        ("stubborn", ["True", "False", "False", "True", "False", "False"]),
    ],
)
def test_groups_by_a_column(finished, group, labels):
    users = {"count": 6, "prejudice": [0.9, -0.5, 0.3, 0.1, 0.1, 0.8], "group": group, "agents": [Typed]}
    model = finished(steps=2, users=users)
    assert table(model, "users").group.tolist() == labels
    assert last_rows(model).users.to_dict() == pd.Series(labels).value_counts().to_dict()


def test_groups_follow_a_column_that_changes(finished):
    model = finished(steps=3, users={"count": 80, "group": "clicks"})
    assert last_rows(model).ctr.to_dict() == pytest.approx({str(clicks): clicks / 3 for clicks in range(4)})


def test_random_groups_have_their_odds_and_are_the_same_in_every_arm(finished):
    users = {"count": 4000, "group": {"random": ["treated", "control"], "weights": [1, 4]}}
    one, other = (finished(steps=1, users=users, joining={"rate": 500}, recommender=kind) for kind in ("random", {}))
    assert np.array_equal(one.users.group, other.users.group)
    for labels in np.split(one.users.group, [4000]):
        assert np.mean(labels == "treated") == pytest.approx(0.2, abs=4 * np.sqrt(0.16 / len(labels)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"users.group": "opinon"}, r'users\.group.*no column "opinon".*opinion'),
        ({"users.group": "taste"}, "one number for each user"),
        ({"users.group": {"random": ["a", "b"], "weights": [1]}}, "one weight for each"),
        ({"users.group": {"column": "opinion", "quantiles": 1}}, r"users\.group\.quantiles"),
        ({"record.panel_columns": ["clics"]}, r'record\.panel_columns.*no column "clics"'),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        LoopModel(settings)


def test_the_panel_follows_any_column(finished):
    world = {"seed": 0, "steps": 4, "users.count": 12, "record": {"panel": 5, "panel_columns": ["clicks", "gamma"]}}
    panel = table(finished(world), "panel")
    stepped = LoopModel(world)
    for _, rows in panel.groupby("step"):
        assert rows.clicks.tolist() == stepped.users.clicks[rows.user].tolist()
        assert rows.gamma.tolist() == stepped.users.gamma[rows.user].tolist()
        stepped.step()
    assert len(panel) == 25 and panel.clicks.any()


def test_results_and_report_show_own_metrics_by_group(small_world):
    world = small_world | {"network": "none", "recommender": "random", "catalogue.stance": 0, "replications": 2}
    world |= {"users.group": {"random": ["a", "b"]}, "record.panel_columns": ["ctr"], "metrics": {"far": Extremity}}
    results = recloop.run(world, jobs=1, report=False, quiet=True)
    by_hand = results.groups.query("step == 6").groupby("group").far.mean()
    shown = results.by_group().query("metric == 'far'").set_index("group")["mean"]
    assert shown.to_dict() == pytest.approx(by_hand.to_dict())
    figures = results.figures()
    titles = [axes.get_title(side) for axes in figures["groups"].axes for side in ("left", "center")]
    assert "Distance from the middle" in [" ".join(title.split()) for title in titles]
    assert results.panel.opinion.isna().all() and "opinion-paths" not in figures
