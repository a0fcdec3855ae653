"""Logs as people save them, and what is refused."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.click_logs import make_log
from recloop import InputError
from recloop.analyses.fit.arrange import arrange
from recloop.analyses.fit.read import read_rows


@pytest.fixture
def log(people):
    return people(users=12, steps=6, slots=2, graded=True)


def rows_of(data, **options):
    rows = arrange(read_rows(data, **options), None)[0]
    return pd.DataFrame({"user": rows.user, "step": rows.step, **rows.columns}).drop(columns="period", errors="ignore")


REWRITES = {
    "shuffled": lambda log: log.sample(frac=1, random_state=0),
    "other names": lambda log: log.rename(columns={"user": "User ID", "clicked": "Click", "slot": "Position"}),
    "words for clicks": lambda log: log.assign(clicked=log.clicked.map({0: "No", 1: "YES"})),
    "slots from 0": lambda log: log.assign(slot=log.slot - 1),
    "late arrivals": lambda log: log.assign(step=log.step + log.user % 3),
    "steps in tens": lambda log: log.assign(step=10 * log.step),
    "times": lambda log: log.assign(
        time=pd.Timestamp("2024-01-30") + pd.to_timedelta(log.step**2 * 3600 + log.user, "s")
    ).drop(columns="step"),
}


@pytest.mark.parametrize("rewrite", REWRITES)
def test_another_way_to_write_a_log_gives_the_same_rows(rewrite, log, tmp_path):
    REWRITES[rewrite](log).to_csv(tmp_path / "log.csv", index=False, sep=";", decimal=",")
    pd.testing.assert_frame_equal(rows_of(tmp_path / "log.csv"), rows_of(log))


def test_stances_come_from_an_item_file_by_id(log, tmp_path):
    named = log.assign(item=[f"story {stance}" for stance in log.stance])
    named[["item", "stance"]].drop_duplicates().to_csv(tmp_path / "items.csv", index=False)
    named.drop(columns="stance").to_parquet(tmp_path / "log.parquet")
    pd.testing.assert_frame_equal(rows_of(tmp_path / "log.parquet", items=tmp_path / "items.csv"), rows_of(named))


def test_a_scale_says_what_the_stances_mean(log):
    coded = log.assign(stance=(log.stance + 1) / 2)
    pd.testing.assert_frame_equal(rows_of(coded, scale=(0, 1)), rows_of(log), atol=1e-6)
    assert rows_of(coded, scale=(-1, 1)).stance.min() >= 0


@pytest.mark.parametrize("without", [[], ["item"]])
@pytest.mark.parametrize(("clock", "delay"), [("time", 5), ("step", 0)])
def test_a_click_on_a_row_of_its_own_is_merged_with_its_impression(clock, delay, without):
    log = make_log(users=40).drop(columns=["slot", *without])
    log[clock] = 3600 * log.pop("step")
    clicks = log[log.clicked == 1]
    events = pd.concat([log.assign(clicked=0), clicks.assign(**{clock: clicks[clock] + delay})])
    pd.testing.assert_frame_equal(rows_of(events), rows_of(log))


@pytest.mark.parametrize("base_rate", [0.02, 0.4])
def test_an_item_that_is_shown_again_and_then_clicked_stays_two_impressions(base_rate):
    log = make_log(users=200, base_rate=base_rate, epsilon=0.02)
    assert len(rows_of(log.assign(item=log.stance))) == len(log)
    slates = make_log(users=200, base_rate=base_rate, epsilon=0.02, slots=5).drop(columns=["item", "slot"])
    assert len(rows_of(slates)) == len(slates)


def test_the_users_of_different_runs_are_different_people(log):
    both = pd.concat([log.assign(arm="a", replication=0), log.assign(arm="a", replication=1)])
    assert rows_of(both).user.nunique() == 24


FAULTS = {
    "no step or time column": lambda log: log.drop(columns="step"),
    "what does 0 mean": lambda log: log.assign(stance=1 * (log.stance > 0)),
    "which column is the user": lambda log: log.rename(columns={"user": "who"}),
    "no clicked or opinion column": lambda log: log.drop(columns="clicked"),
    "row 3: stance '7' is outside": lambda log: log.assign(stance=np.where(log.index == 2, 7, log.stance)),
    "row 1: clicked '2' is neither": lambda log: log.assign(clicked=2),
    "every row is a click": lambda log: log[log.clicked == 1],
    "every stance is 0": lambda log: log.assign(stance=0),
    "slot twice in one step": lambda log: pd.concat([log, log[:1]]),
    "has 9 users": lambda log: log[log.user < 9],
    "nobody has more than one step": lambda log: log[log.step == 0],
    "two different opinions": lambda log: log.assign(opinion=log.stance),
    "is off the scale": lambda log: log.assign(opinion=1 + log.user % 7),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(message, log):
    with pytest.raises(InputError, match=message):
        rows_of(FAULTS[message](log))
