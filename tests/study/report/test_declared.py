"""The sentences and charts that parts declare."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop.core.parts.charts import distinct, notes_of
from recloop.recommenders.mf import MF
from recloop.study.report import write_report

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_views.py"


def test_a_plug_ins_sentence_and_figures_need_none_of_its_code(study, tmp_path):
    code = Path(shutil.copy(EXAMPLE, tmp_path))
    kind = f"{code}:Fatigue"
    arms = {"rested": {}, "tiring": {"processes": {"fatigue": {"kind": kind, "recovery": 0.25}}}}
    folder = study(arms=arms, record={"metrics": ["ctr"], "panel": 0}).folder
    code.unlink()

    results = recloop.load(folder)
    write_report(results)
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "the latest step weighs 0.25." in page and "How tired people are" in page
    assert (folder / "figures" / "fatigue.pdf").exists()

    users = results.users.query("arm == 'tiring'")
    figures = results.figures()
    (line,) = figures["fatigue-by-opinion"].axes[0].lines
    means = users.groupby(pd.cut(users.opinion, np.linspace(-1, 1, 9)), observed=True).fatigue.mean()
    np.testing.assert_allclose(line.get_ydata(), means)
    (bars,) = figures["fatigue"].axes[0].patches
    np.testing.assert_allclose(bars.get_data().values, np.histogram(users.fatigue, 41, (0, 1))[0] / len(users))


class Careless(recloop.Metric):
    assumption_note = "<b>Bold</b> {claims} and a lone { brace."
    charts = (recloop.Chart("typo", "scatter", "<script>Title</script>", x="opinion", y="<i>opinon</i>"),)

    def measure(self, now):
        return 0.0


def test_users_text_stays_text_and_a_misspelt_column_is_named(study):
    results = study(steps=0, metrics={"zero": Careless}, record={"metrics": [], "panel": 0})
    write_report(results)
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;Bold&lt;/b&gt; {claims} and a lone { brace." in page and "&lt;script&gt;Title" in page
    assert "no recorded column of numbers called &#34;&lt;i&gt;opinon" in page


@pytest.mark.parametrize(
    ("name", "kind", "options", "cause"),
    [
        ("../up", "lines", {"metrics": ["ctr"]}, "its name should be"),
        ("a", "pie", {}, "one of lines, histogram"),
        ("a", "histogram", {"x": "opinion"}, "needs x_range"),
        ("a", "histogram", {"x": "opinion", "x_range": (1, 1)}, "lowest, highest"),
        ("a", "lines", {"metrics": "ctr"}, "a list of names"),
    ],
)
def test_a_bad_chart_is_refused(name, kind, options, cause):
    with pytest.raises(recloop.InputError, match=cause):
        recloop.Chart(name, kind, "Title", **options)


def test_no_chart_takes_anothers_files():
    one, other = (recloop.Chart("Curves", "lines", title, metrics=["ctr"]) for title in "AB")
    assert [chart.name for chart in distinct([one, other, one], (), taken=["curves"])] == ["Curves-2", "Curves-3"]


def test_a_subclass_does_not_repeat_what_a_built_in_kind_says_of_its_rule():
    class Changed(MF):
        pass

    assert notes_of(MF) and not notes_of(Changed)
