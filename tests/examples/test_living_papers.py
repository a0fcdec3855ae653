"""The examples after Chaney and others, and after Dean and Morgenstern."""

import runpy
from pathlib import Path

import numpy as np

from recloop.core.plugins.loading import load_class

PAPERS = Path(__file__).parents[2] / "examples" / "papers"


def test_dean_and_morgensterns_results_hold_and_not_before_tastes_have_settled():
    verdicts = runpy.run_path(PAPERS / "dean_morgenstern.py")["verdicts"]
    assert verdicts(users=50)["holds"].all()
    assert verdicts(users=50, steps=20)["holds"].tolist() == [True, False, False]


def test_chaney_everyone_takes_one_item_a_step_and_popularity_makes_them_alike():
    chaney = load_class(f"{PAPERS / 'chaney.py'}:MF").scores.__globals__
    partners = np.roll(np.arange(100), 1)
    models = {name: chaney["finished"](chaney[name], seed=0, steps=30) for name in ("Ideal", "Popularity", "MF")}
    for model in models.values():
        assert model.world.history.ratings.shape == (100, 300)
        assert (model.users.clicks == 30).all()
    assert chaney["overlap"](models["Popularity"], partners) > 1.2 * chaney["overlap"](models["Ideal"], partners)
