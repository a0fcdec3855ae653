"""Functions given where a part belongs."""

import pytest

from recloop import InputError, LoopModel


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("recommender", "recloop.Scorer or .*recloop.Recommender"),
        ("recommender.kind", "recloop.Scorer"),
        ("response", "recloop.Response"),
        ("opinion", "recloop.OpinionRule"),
        ("exposure", "recloop.ExposureModel"),
        ("rewiring.recommender", "recloop.LinkRecommender"),
        ("metrics.own", "recloop.Metric"),
        ("processes.own", "recloop.Process"),
        ("leaving", "recloop.Leaving"),
        ("users.agents", "recloop.UserAgent"),
        ("users.prejudice", "choose from uniform"),
        ("network", "choose from .*random"),
    ],
)
def test_a_function_in_place_of_a_part_is_told_what_to_give(key, advice):
    with pytest.raises(InputError, match=f"{key.removesuffix('.kind')}.*: a function cannot stand here; .*{advice}"):
        LoopModel("bubble", **{key: lambda view: None})


def test_so_is_a_function_in_a_file(tmp_path):
    (tmp_path / "own.py").write_text("def rank(view): pass")
    with pytest.raises(InputError, match=r"rank is a function, not a class; subclass .*recloop\.Scorer"):
        LoopModel("bubble", recommender=f"{tmp_path / 'own.py'}:rank")
