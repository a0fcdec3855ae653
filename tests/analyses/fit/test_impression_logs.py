"""The fit reads what a run reads."""

import shlex
import tomllib

import pandas as pd
import pytest

from recloop import InputError
from recloop.analyses.fit.arrange import arrange
from recloop.analyses.fit.read import read_rows


def rows_of(data, **options):
    rows = arrange(read_rows(data, **options), None)[0]
    return pd.DataFrame({"user": rows.user, "step": rows.step, **rows.columns})


@pytest.fixture
def log(people):
    log = people(users=12, steps=6, slots=2, graded=True).sort_values(["user", "step", "slot"])
    return log.assign(item=range(100, 100 + len(log)))


def test_slates_in_lists_give_the_same_rows(log, tmp_path):
    slates = log.groupby(["user", "step"])[["item", "stance", "clicked"]].agg(list).reset_index()
    slates.to_parquet(tmp_path / "slates.parquet")
    pd.testing.assert_frame_equal(rows_of(tmp_path / "slates.parquet"), rows_of(log))


def test_minds_layout_needs_no_times(log, tmp_path):
    marked = "N" + log.item.astype(str) + "-" + log.clicked.astype(int).astype(str)
    slates = marked.groupby([log.user, log.step]).agg(" ".join).reset_index().assign(step="N1 N2")
    slates.to_csv(tmp_path / "behaviors.tsv", sep="\t", header=False)
    pd.testing.assert_frame_equal(
        rows_of(tmp_path / "behaviors.tsv").drop(columns="period"), rows_of(log).drop(columns=["period", "stance"])
    )


def test_the_option_that_a_message_offers_leaves_out_the_rows(log):
    messy = pd.concat([log.astype({"user": str}), log[:3].assign(user="NA")])
    with pytest.raises(InputError, match="user 'NA' is not an id") as refusal:
        rows_of(messy)
    option, table = shlex.split(str(refusal.value).split("`")[1])
    assert option == "--skip-rows"
    pd.testing.assert_frame_equal(rows_of(messy, **tomllib.loads(f"skip_rows = {table}")), rows_of(log))
