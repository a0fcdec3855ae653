"""One table in each format, and the matrices."""

import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recloop.core.errors import InputError
from recloop.data.graphs.read import read_graph
from recloop.data.ratings.read import read_ratings
from recloop.data.tables.column_names import ITEM_NAMES, USER_NAMES
from recloop.data.tables.read import read_columns

LOG = pd.DataFrame({"user": [1, 2, 1], "item": ["007", "b", "007"], "rating": [4.5, 3, 1]})
LOG["time"] = pd.to_datetime(["2024-03-01", "2024-01-01", "2024-02-01"])
GRID = [[0, 0, 4, 0, 2], [5, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 1, 0, 0, 3]]


def dense(ratings):
    matrix = np.zeros((len(ratings.user_ids), len(ratings.item_ids)))
    matrix[ratings.user, ratings.item] = ratings.rating
    return matrix.tolist()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("log.jsonl", lambda path: LOG.to_json(path, orient="records", lines=True, date_format="iso")),
        ("log.json.gz", lambda path: LOG.to_json(path, orient="records", lines=True, date_format="iso")),
        ("log.json", lambda path: LOG.to_json(path, orient="records", indent=2, date_format="iso")),
        ("log.xlsx", lambda path: LOG.to_excel(path)),
        ("log.xlsx", lambda path: LOG.to_excel(path, index=False, startrow=2, startcol=1)),
    ],
)
def test_formats_agree(tmp_path, name, write):
    write(tmp_path / name)
    ratings = read_ratings(tmp_path / name)
    assert (ratings.item_ids.tolist(), dense(ratings)) == (["007", "b"], [[4.5, 0], [0, 3]])


@pytest.mark.parametrize("name", ["log.xlsx", "log.json", "log.json.gz"])
def test_broken_files_get_one_line(tmp_path, name):
    content = b'{"user": 1, "item": '
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    with pytest.raises(InputError, match="cannot be read as"):
        read_ratings(tmp_path / name)


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_a_workbook_with_two_sheets_asks_and_faults_name_the_row(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        LOG.assign(rating=[1, 660, 1]).to_excel(book, sheet_name="old", startrow=2)
        LOG.to_excel(book, sheet_name="new")
    with pytest.raises(InputError, match=r"'old', 'new'.*catalogue\.sheet"):
        read_ratings(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="row 5: rating '660'"):
        read_ratings(tmp_path / "book.xlsx", sheet="old")
    assert dense(read_ratings(tmp_path / "book.xlsx", sheet="new")) == [[4.5, 0], [0, 3]]


def test_columns_by_role(tmp_path):
    (tmp_path / "log.csv").write_text("Wer;Item ID\nada;7\n")
    found = read_columns(tmp_path / "log.csv", {"user": USER_NAMES, "item": ITEM_NAMES}, given={"user": "wer"})
    assert {role: cells.text.to_pylist() for role, cells in found.items()} == {"user": ["ada"], "item": ["7"]}


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, path: np.savetxt(path, frame),
        lambda frame, path: frame.to_csv(path),
        lambda frame, path: frame.replace(0, np.nan).to_csv(path, index_label="userId"),
        lambda frame, path: frame.replace(0, np.nan).to_csv(path, header=False, index=False, na_rep="NA"),
        lambda frame, path: frame.T.to_csv(path, index_label="item"),
        lambda frame, path: frame.add_prefix("film ").add_prefix("u", axis=0).to_csv(path, sep="\t"),
    ],
)
def test_rating_matrices(tmp_path, write):
    write(pd.DataFrame(GRID), tmp_path / "matrix")
    assert dense(read_ratings(tmp_path / "matrix")) == GRID


@pytest.mark.parametrize("cells", [GRID, np.sign(GRID)], ids=["ratings", "clicks"])
def test_a_matrix_with_an_empty_row_and_column_runs(tmp_path, finished, cells):
    np.savetxt(tmp_path / "matrix.txt", cells)
    model = finished({"steps": 1, "slate_size": 2, "catalogue": str(tmp_path / "matrix.txt")})
    assert len(model.users) == 4 and np.isfinite(model.catalogue.truth.cuts).all()


def test_a_narrow_matrix_by_following_the_message(tmp_path):
    (tmp_path / "matrix").write_text("1 4 0\n5 0 2\n")
    with pytest.raises(InputError, match=r"`catalogue\.matrix` = true"):
        read_ratings(tmp_path / "matrix")
    assert dense(read_ratings(tmp_path / "matrix", matrix=True)) == [[1, 4, 0], [5, 0, 2]]


def test_coat(real_data):
    path = real_data / "coat" / "train.ascii"
    ratings = read_ratings(path)
    assert len(ratings.rating) == 6960 and dense(ratings) == np.loadtxt(path).tolist()
    with pytest.raises(InputError, match="looks like a matrix"):
        read_ratings(path, columns={"user": "1", "item": "2", "rating": "3"}, scale=(0, 5))


@given(st.integers(0, 99), st.booleans(), st.sampled_from(["numbers", "names", "corner", "header", "bare"]))
def test_adjacency_matrices_agree_with_networkx(tmp_path_factory, seed, directed, labels):
    whole = nx.gnm_random_graph(6, 7, seed, directed)
    frame = nx.to_pandas_adjacency(
        whole, nodelist=np.random.default_rng(seed).permutation(6) if labels != "bare" else None
    )
    if labels in ("names", "header"):
        frame = frame.rename(index="abcdef".__getitem__, columns="abcdef".__getitem__)
    path = tmp_path_factory.mktemp("m") / "matrix.csv"
    corner = "who" if labels == "corner" else None
    frame.to_csv(path, header=labels != "bare", index=labels not in ("bare", "header"), index_label=corner)
    graph = read_graph(path)
    assert (len(graph.node_ids), graph.directed) == (6, directed)
    assert sorted(zip(graph.source, graph.target, strict=True)) == sorted(whole.edges)
