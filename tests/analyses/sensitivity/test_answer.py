"""The opening sentences and the figure beside them, from made-up counts."""

from types import SimpleNamespace

import pytest
from matplotlib.colors import to_hex

from recloop.analyses.sensitivity import analysis
from recloop.analyses.sensitivity.answer import answer
from recloop.analyses.sensitivity.comparison import Comparison
from recloop.analyses.sensitivity.figures import draw_counts
from recloop.analyses.sensitivity.findings import Finding
from recloop.analyses.sensitivity.robustness import Robustness

WORLDS = 32


def study_of(**counts):
    """For each arm: in how many worlds it is higher, and lower."""
    findings = []
    for arm, (higher, lower) in counts.items():
        finding = Finding(arm, "ctr", Comparison(1, 0.1, 0, 0), 1, traced=True)
        differences = [1] * higher + [-1] * lower + [0] * (WORLDS - higher - lower)
        spread = Robustness(finding, [Comparison(difference, 0.1, matters=0) for difference in differences])
        findings.append(analysis.TestedFinding(finding, spread, None, [], None, None))
    return SimpleNamespace(
        problem=SimpleNamespace(baseline="random", rivals=list(counts)),
        sample=SimpleNamespace(worlds=range(WORLDS)),
        metrics={"ctr": {}},
        traced={"ctr": findings},
        traced_findings=findings,
    )


@pytest.mark.parametrize(
    ("counts", "ending", "coloured"),
    [
        ((20, 5), "higher under a than under random in 20 of 32 worlds, and lower in 5.", [20, -5]),
        ((20, 4), "higher under a than under random in 20 of 32 worlds.", [20]),
        ((5, 20), "lower under a than under random in 20 of 32 worlds, and higher in 5.", [5, -20]),
        ((4, 1), "not clearly higher or lower under a than under random, over 32 worlds.", []),
    ],
)
def test_a_direction_is_coloured_exactly_where_the_answer_names_it(counts, ending, coloured):
    study = study_of(a=counts)
    assert answer(study) == [f"Click-through rate is {ending}"]
    figure = draw_counts(study)
    grey = to_hex(figure.legends[0].legend_handles[-1].get_color())
    assert [bar.get_width() for bar in figure.axes[0].patches if to_hex(bar.get_facecolor()) != grey] == coloured


def test_many_arms_share_one_sentence():
    assert answer(study_of(a=(32, 0), b=(10, 10), c=(31, 0), d=(0, 1))) == [
        "Click-through rate, against random: nearly always higher under a and c; either way under b; "
        "no difference under d."
    ]
