"""The charts that parts declare."""

from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import recloop

FATIGUE = f"{Path(__file__).parents[2] / 'examples' / 'own_views.py'}:Fatigue"
SMALL = {"users.count": 80}


class Careless(recloop.Metric):
    charts = (
        recloop.Chart("typo", "scatter", "<i>Title</i>", "<i>Why</i>", x="opinion", y="<i>opinon</i>"),
        recloop.Chart("person", "lines", "<i>Lines</i>", metrics=["zero", "absent"]),
    )

    def measure(self, now):
        return 0.0


def test_a_chart_shows_the_step_that_is_looked_at_and_can_count_leavers(client):
    settings = SMALL | {"processes.fatigue": FATIGUE, "leaving.rate": 0.05}
    page = client("opinion_loop", **settings)
    page.run_to(9)
    page.do("look", step=6)
    charts = page.view["arms"][0]["charts"]
    arm = page.tab.require_open().run.arms[0]
    users = recloop.run(arm.start.as_table() | {"steps": 6}, jobs=1, report=False, quiet=True).users
    edges = [-np.inf, *(np.arange(-3, 4) / 4 - 1e-9), np.inf]

    stayers = users[users.left.isna()]
    means = stayers.groupby(pd.cut(stayers.opinion, edges), observed=True).fatigue.mean()
    np.testing.assert_allclose(charts["fatigue-by-opinion"]["y"], means, rtol=1e-6)
    shares = users.left.notna().groupby(pd.cut(users.prejudice, edges), observed=True).mean()
    np.testing.assert_allclose(charts["leavers-prejudice"]["y"], shares, rtol=1e-6)
    assert shares.any()


def test_a_plug_ins_charts_are_drawn_and_its_text_stays_text(serving, visit):
    page = visit(serving("opinion_loop", **SMALL, processes={"fatigue": FATIGUE}, metrics={"zero": Careless}))
    for step in (1, 2):
        page.click("#step")
        expect(page.locator("#clock")).to_contain_text(f"Step {step}")
    expect(page.locator("#views")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#chart-fatigue h2")).to_have_text("How tired people are")
    is_painted = "canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"
    assert page.locator("#chart-fatigue canvas").first.evaluate(is_painted)
    assert page.locator("#chart-fatigue-by-opinion .point").count() >= 6

    expect(page.locator("#chart-typo h2")).to_have_text("<i>Title</i>")
    expect(page.locator("#chart-typo")).to_contain_text('no recorded column of numbers called "<i>opinon</i>"')
    expect(page.locator("#chart-typo .ytitle").first).to_have_text("<i>opinon</i>")
    expect(page.locator("#chart-person [data-metric]")).to_have_count(1)
