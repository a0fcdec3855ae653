"""Logs as people save them, and what is refused."""

import numpy as np
import pandas as pd
import pytest

from recloop import InputError
from recloop.analyses.fit.arrange import arrange
from recloop.analyses.fit.read import read_rows


@pytest.fixture
def log(people):
    return people(users=12, steps=6, slots=2, graded=True)


def rows_of(data, **options):
    rows = arrange(read_rows(data, **options), None)[0]
    return pd.DataFrame({"user": rows.user, "step": rows.step, **rows.columns})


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
    pd.testing.assert_frame_equal(rows_of(tmp_path / "log.parquet", items=tmp_path / "items.csv"), rows_of(log))


def test_the_users_of_different_runs_are_different_people(log):
    both = pd.concat([log.assign(arm="a", replication=0), log.assign(arm="a", replication=1)])
    assert rows_of(both).user.nunique() == 24


FAULTS = {
    "no step or time column": lambda log: log.drop(columns="step"),
    "no stance column": lambda log: log.drop(columns="stance"),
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
