"""Small files that are easy to misread. Line 1 of each scenario in `cases` has the right value.

Where a file could mean two things, the answer is taken from the message, word for word, and must give that value.
"""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from recloop import LoopModel
from recloop.core.errors import InputError
from recloop.model.input_files import InputReader
from recloop.scenario.design import read_design
from recloop.scenario.dotted_keys import flatten

CASES = Path(__file__).parent / "cases"


def read(case, **overrides):
    design = read_design(CASES / case / "scenario.toml", overrides)
    return InputReader()(design.settings_of(next(iter(design.arms))))


def following(case, *advice, table=""):
    """Read with the keys that the refusal offers. `table` holds those that it gives without their table."""
    with pytest.raises(InputError) as caught:
        read(case)
    message, overrides = str(caught.value).replace("`", ""), {}
    for setting in advice:
        assert setting in message
        overrides |= flatten(tomllib.loads(table + setting))
    return read(case, **overrides)


def ratings(inputs):
    return len(inputs.ids), len(inputs.items.ids), inputs.items.ratings.nnz


def graph(inputs):
    """How many people there are, and the weight of each tie or arc."""
    matrix = inputs.ties.matrix.toarray()
    matrix = matrix if inputs.ties.directed else np.triu(matrix)
    return len(inputs.ids), pytest.approx(sorted(matrix[matrix > 0]))


GRAPHS = {
    "adjacency_matrix": (5, [1] * 6),
    "comma_dict_weights": (5, [0.5, 1, 1.5, 2.5, 3]),
    "gexf_default": (3, [2, 4]),
    "gexf_namespace": (3, [1, 1]),
    "gml_exponent": (3, [1e-5, 2]),
    "hash_in_id": (5, [1] * 6),
    "konect_parallel": (3, [1, 3]),
    "numpy_weights": (5, [0.5, 1, 1.5, 2.5, 3]),
    "pajek_matrix": (4, [1] * 8),
}
RATINGS = {
    "click_log": (3, 3, 5),
    "dense_ratings": (5, 6, 10),
    "json_lines": (3, 3, 5),
    "play_counts": (3, 3, 6),
    "spaced_genres": (3, 5, 6),
    "typed_header": (3, 5, 6),
}
ASKED_GRAPHS = {
    "arrows": ("", ['network.columns = { source = "1", target = "3" }', "network.directed = true"], (4, [1] * 4)),
    "hashtag_row": ("", ["network.comments = false"], (4, [1] * 4)),
    "signed_ties": ("network.columns.", ['sign = "Rating"'], (4, [1] * 3)),
    "times_from_zero": ("network.columns.", ['weight = ""'], (4, [1] * 4)),
    "trusters_without_ratings": ("", ["network.drop_unknown = true"], (4, [1] * 3)),
    "unknown_header": ("", ["network.header = true"], (4, [1] * 4)),
}
ASKED_RATINGS = {
    "item_first": (['catalogue.columns = { user = "2", item = "1", rating = "3", time = "4" }'], (5, 2, 6)),
    "numbered_header": (["catalogue.header = true"], (3, 3, 5)),
    "zero_is_unrated": (["catalogue.missing = 0", "catalogue.scale = [1, 10]"], (3, 3, 3)),
}
REFUSED = {
    "graphml_nested": "groups of nodes",
    "pajek_two_mode": "two modes",
    "remark_on_first_row": "line 1: has 4 cells",
    "tuple_nodes": "only part of an id",
}


def test_every_case_is_tested():
    tested = {*GRAPHS, *RATINGS, *ASKED_GRAPHS, *ASKED_RATINGS, *REFUSED, "unit_opinions"}
    assert tested == {folder.name for folder in CASES.iterdir()}


@pytest.mark.parametrize("case", GRAPHS)
def test_graphs(case):
    assert graph(read(case)) == GRAPHS[case]


@pytest.mark.parametrize("case", RATINGS)
def test_ratings(case):
    assert ratings(read(case)) == RATINGS[case]


@pytest.mark.parametrize("case", ASKED_GRAPHS)
def test_graphs_by_following_the_message(case):
    table, advice, expected = ASKED_GRAPHS[case]
    assert graph(following(case, *advice, table=table)) == expected


@pytest.mark.parametrize("case", ASKED_RATINGS)
def test_ratings_by_following_the_message(case):
    advice, expected = ASKED_RATINGS[case]
    assert ratings(following(case, *advice)) == expected


@pytest.mark.parametrize("case", REFUSED)
def test_refusals(case):
    with pytest.raises(InputError, match=REFUSED[case]):
        read(case)


def test_what_is_dropped_is_counted():
    assert "2 ties of distrust" in read("signed_ties", **{"network.columns.sign": "Rating"}).notes[0]
    notes = read("trusters_without_ratings", **{"network.drop_unknown": True}).notes
    assert "1 node not in ratings.txt dropped, which leaves 3 nodes, 3 arcs" in notes[2]
    assert "1 of the 4 users listen to nobody" in notes[2]


def test_values():
    assert read("hash_in_id").ids.tolist() == ["ada", "bix#41", "bix#52", "cor", "dov"]
    assert read("spaced_genres").items.genres.sum(axis=0).tolist() == [3, 4, 2]
    assert read("play_counts").items.ratings.data == pytest.approx([1.8, 3.4, 4.2, 2.6, 1, 5])
    unrated = read("zero_is_unrated", **{"catalogue.missing": 0, "catalogue.scale": [1, 10]})
    assert unrated.items.ratings.data == pytest.approx(1 + 4 * (np.array([9, 7, 10]) - 1) / 9)
    assert LoopModel(CASES / "gexf_default" / "nodes.toml").users.prejudice.tolist() == [0.5, -0.5, -0.5]


def test_opinions_from_0_to_1():
    assert "nobody is below 0" in read("unit_opinions").notes[-1]
    model = LoopModel(CASES / "unit_opinions" / "scenario.toml", **{"users.prejudice.scale": [0, 1]})
    assert model.users.prejudice == pytest.approx([-0.8, -0.4, 0, 0.4, 0.8])
    assert not any("below 0" in note for note in model.prepared.inputs.notes)
