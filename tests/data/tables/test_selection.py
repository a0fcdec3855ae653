"""Leaving out rows and columns, and combining repeats. Settings are pasted from the messages that offer them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recloop import LoopModel
from recloop.core.errors import InputError
from recloop.data.graphs.read import read_graph
from recloop.data.ratings.read import read_ratings
from recloop.data.tables.selection import combine_repeats
from recloop.model.input_files import InputReader
from recloop.scenario.design import read_scenario

RATINGS = 'catalogue.path = "a.csv"'
MATRIX = RATINGS + "\ncatalogue.matrix = true"
GRAPH = 'network.path = "a.csv"'


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scenario(text, *lines):
    Path("a.csv").write_text(text, "utf-8")
    Path("s.toml").write_text("\n".join(lines), "utf-8")
    return "s.toml"


def read(text, *lines):
    return InputReader()(read_scenario(scenario(text, *lines), None, {}))


def offers(text, *lines, saying):
    """The settings in the refusal."""
    with pytest.raises(InputError, match=saying) as caught:
        read(text, *lines)
    return re.findall(r"`([^`]+ = [^`]+)`", str(caught.value))


def size(inputs):
    return len(inputs.ids), len(inputs.items.ids), inputs.items.ratings.nnz


@pytest.mark.parametrize("heading", ["user_id", "User.ID", "user id"])
@pytest.mark.parametrize(("nobody", "prefix"), [("NA", ""), ("", ""), ("NA", "u"), ("", "u")])
def test_anonymous_rows(heading, nobody, prefix):
    users = [nobody, nobody, f"{prefix}7", nobody, f"{prefix}8"]
    text = f"session_id;{heading};item_id\n" + "".join(f"{n};{user};{n % 3}\n" for n, user in enumerate(users))
    skip, by_session, *_ = offers(text, RATINGS, saying="3 of 5 rows")
    assert size(read(text, RATINGS, by_session)) == (5, 3, 5)
    known = read(text, RATINGS, skip)
    assert size(known) == (2, 2, 2)
    assert "left out: 3 rows" in known.notes[1]


def test_a_user_may_be_called_na():
    text = "user,item\nNA,a\nNA,b\nann,a\n"
    *_, keep = offers(text, RATINGS, saying="if it is an id")
    assert read(text, RATINGS, keep).ids.tolist() == ["NA", "ann"]


def test_an_offer_keeps_what_is_already_left_out():
    text = "user,item,rating\n1,1,5\nNA,1,4\n2,2,-\n"
    first = 'catalogue.skip_rows = { user = "NA" }'
    (both,) = offers(text, RATINGS, first, saying="line 4: rating '-'")
    assert size(read(text, RATINGS, both)) == (1, 1, 1)


def test_text_matches_exactly_and_numbers_however_spelled():
    text = "user,item,rating\n007,a,1\n7,a,2\nann,a,3.0\nAnn,a,4\nbo,a,5\n"
    assert read(text, RATINGS, 'catalogue.skip_rows = { user = ["7", "Ann"], 3 = 3 }').ids.tolist() == ["007", "bo"]


def test_columns_keep_their_numbers():
    text = "x,k1,w0,2\nx,k2,w0,3\nx,k3,w0,5\n"
    columns = "catalogue.columns = { user = 3, item = 2, rating = 4 }"
    for skip in ("", "catalogue.skip_columns = 1"):
        assert read(text, RATINGS, columns, skip).items.ratings.toarray().tolist() == [[2, 3, 5]]


VOTES = pd.DataFrame([[1, 2, None, 4], [5, None, 3, 1], [2, 2, 4, None], [None, 1, 1, 5]], index=[1, 2, 3, 4])
FILMS = VOTES.set_axis(list("abcd"), axis=1).set_axis(list("wxyz"))


@pytest.mark.parametrize(
    ("frame", "named"),
    [
        (VOTES.assign(answered=3), "the column 'answered',"),
        (FILMS.assign(Mean=2.5), "the column 'Mean',"),
        (FILMS.assign(age=[31, 45, 19, 60]), "the column 'age',"),
        (FILMS.assign(sex=list("fmmf")), "the column 'sex',"),
        (pd.concat([FILMS, FILMS.sum().to_frame("all").T]), "the row 'all',"),
        (pd.concat([VOTES, VOTES.sum().to_frame("Total").T]).assign(Total=9), "column 'Total' and the row 'Total'"),
    ],
)
@pytest.mark.parametrize("corner", ["person", ""])
def test_the_margins_of_a_matrix(frame, named, corner):
    text = frame.to_csv(index_label=corner)
    settings = offers(text, MATRIX, saying=named)
    to_skip = settings[: len(settings) // 2]
    assert read(text, MATRIX, *to_skip).items.ratings.toarray().tolist() == VOTES.fillna(0).to_numpy().tolist()


def test_an_item_may_be_called_total():
    text = FILMS.assign(Total=3).to_csv()
    _, keep = offers(text, MATRIX, saying="'Total'")
    assert size(read(text, MATRIX, keep)) == (4, 5, 16)


def test_one_mistyped_rating_is_no_margin():
    offers(FILMS.replace(3, 33).to_csv(), MATRIX, saying="line 3: rating '33")


@pytest.mark.parametrize(("how", "rating"), [("first", 2), ("last", 1), ("mean", 8 / 3)])
def test_repeated_ratings(how, rating):
    text = "user,item,rating,time\n1,1,5,20\n1,1,1,30\n1,1,2,10\n1,2,4,10\n"
    assert read(text, RATINGS, f'catalogue.repeats = "{how}"').items.ratings.data == pytest.approx([rating, 4])


def test_clicks_add_up_to_counts():
    text = "user,item\n1,1\n1,2\n1,1\n1,3\n1,1\n1,3\n"
    assert read(text, RATINGS, 'catalogue.repeats = "sum"').items.ratings.data.tolist() == [5, 1, 3]


@pytest.mark.parametrize(("how", "weight"), [("first", 9), ("last", 3), ("mean", 6), ("sum", 12)])
def test_repeated_ties(how, weight):
    text = "source,target,weight\n1,2,9\n2,3,1\n1,2,3\nNA,1,1\n"
    (skip,) = offers(text, GRAPH, saying="line 5: source 'NA'")
    (combine,) = offers(text, GRAPH, skip, saying="1 tie again")
    ties = read(text, GRAPH, skip, combine.replace("sum", how)).ties
    assert ties.matrix.toarray()[1].tolist() == [weight, 0, 1]


@pytest.mark.parametrize(("how", "stance", "genres"), [("first", 1, 1), ("last", 0, 1), ("mean", 0.5, 2)])
def test_repeated_items(how, stance, genres):
    Path("r.csv").write_text("user,item,rating\n1,1,5\n")
    text = "item,genres,stance\n1,news,1\n2,art,\n1,art,0\n"
    files = 'catalogue.path = "r.csv"\ncatalogue.items = "a.csv"'
    (skip,) = offers(text, files, saying="stance is blank")
    (combine,) = offers(text, files, skip, saying="disagree")
    items = read(text, files, skip, combine.replace("mean", how)).items
    assert (items.stance[0], items.genres.sum()) == (stance, genres)


@pytest.mark.parametrize(
    ("how", "prejudices"), [("mean", [-0.6, 0.6, 0]), ("first", [-0.8, 0.8, 0]), ("last", [-0.4, 0.4, 0])]
)
def test_repeated_opinions(how, prejudices):
    Path("ties.csv").write_text("source,target\n1,2\n2,3\n3,1\n")
    text = "user,lean\n2,right\n1,0.1\n0,1\n1,0.3\n2,0.7\n3,0.5\n"
    lines = [
        'network = { path = "ties.csv", sample = 3 }',  # so that user 0 may be spare
        "[users.prejudice]",
        'path = "a.csv"\ncolumn = 2\nscale = [0, 1]\nwords = { right = 0.8 }',
    ]
    (combine,) = offers(text, *lines, saying="2 of its 4 ids")
    model = LoopModel(scenario(text, *lines, combine.replace("mean", how)))
    assert model.users.prejudice == pytest.approx(prejudices)


def test_what_cannot_be_done_is_refused():
    path = Path("a.csv")
    path.write_text("user,item,rating\n1,1,5\n")
    with pytest.raises(InputError, match="cannot be added up"):
        read_ratings(path, repeats="sum")
    with pytest.raises(InputError, match="no table remains"):
        read_ratings(path, skip_rows={"user": [1]})
    with pytest.raises(InputError, match=r"no column 'age', which `catalogue\.skip_columns` names"):
        read_ratings(path, skip_columns=["age"])
    path.write_text("*Vertices 2\n*Edges\n1 2\n")
    with pytest.raises(InputError, match="not a table"):
        read_graph(path, skip_columns=["1"])


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-9, 9), st.integers(0, 3)), min_size=1))
def test_repeats_combine_as_in_pandas(rows):
    key, values, time = np.array(rows).T
    groups = pd.DataFrame({"key": key, "value": values}).iloc[np.argsort(time, kind="stable")].groupby("key").value
    for how in ("first", "last", "mean", "sum"):
        assert combine_repeats(key, values, how, time)[1] == pytest.approx(groups.agg(how).to_numpy())


def test_leaving_out_anonymous_sources_does_not_let_anonymous_targets_in(tmp_path):
    path = tmp_path / "ties.csv"
    path.write_text("source,target\nNA,ann\nNA,bo\nann,NA\nbo,NA\ncy,NA\nann,bo\nbo,cy\n")
    with pytest.raises(InputError, match=r"target 'NA'.*target = \[\"NA\"\].*target = \[\]"):
        read_graph(path, skip_rows={"source": ["NA"]})
    assert list(read_graph(path, skip_rows={"source": ["NA"], "target": ["NA"]}).node_ids) == ["ann", "bo", "cy"]
    assert "NA" in read_graph(path, skip_rows={"source": ["NA"], "target": []}).node_ids
