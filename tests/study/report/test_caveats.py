"""A scenario's caveats reach every reader of its results."""

import tomllib

import pytest

SCENARIO = """
caveats = ["A <b>check</b> [failed].\\u001b"]
steps = 4
replications = 2
users.count = 20
arms = { random.recommender = "random", greedy.recommender = "epsilon_greedy" }
sensitivity = { worlds = 4, others = "fixed", "opinion.gamma" = [0.1, 0.2] }
"""
FRONTIER = """
[frontier]
benefit = "ctr"
harm = "opinion_variance"
trials = 4
remedies.explore.recommender.epsilon = { range = [0.1, 0.5] }
"""


@pytest.mark.parametrize(
    ("verb", "saved"), [("run", "scenario.toml"), ("sensitivity", "scenario.toml"), ("frontier", "best.toml")]
)
def test_caveats_lead_the_summary_and_the_report_and_are_saved(verb, saved, command, tmp_path):
    text = SCENARIO.partition("arms")[0] + FRONTIER if verb == "frontier" else SCENARIO
    (tmp_path / "study.toml").write_text(text)
    status, output, errors = command(verb, "study.toml", "--out", "out", "--jobs", 1)
    assert status == 0, errors
    assert output.startswith("Caveat: A <b>check</b> [failed]. \n")
    after_title = (tmp_path / "out/report.html").read_text().partition("</h1>")[2]
    assert after_title.lstrip().startswith('<p class="warning">Caveat: A &lt;b&gt;check&lt;/b&gt; [failed].')
    assert tomllib.loads((tmp_path / "out" / saved).read_text())["caveats"] == tomllib.loads(text)["caveats"]
