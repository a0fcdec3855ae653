import numpy as np
import pytest
from matplotlib.colors import rgb_to_hsv, to_rgb

from recloop.study.report import report_data
from recloop.study.report.panels import key_to, labels
from recloop.study.report.sections.opinions import trajectories

OPINIONS = {"opinion-paths", "opinion-distribution", "opinion-prejudice"}
NO_STANCES = {"catalogue": {"kind": "synthetic", "items": 150, "stance": 0}, "recommender": {"kind": "popularity"}}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"curves", "more-curves", *OPINIONS}),
        ({"steps": 0}, {"opinion-distribution"}),
        ({"record": {"metrics": []}}, OPINIONS),
        ({"record": {"metrics": ["ctr"], "panel": 0}, "users": {"prejudice": 0.2}}, {"curves", "opinion-distribution"}),
        (NO_STANCES, {"curves", "more-curves", "exposure"}),
    ],
)
def test_a_view_with_no_meaning_is_absent(study, settings, expected):
    assert set(study(**settings).figures()) == expected


def test_costly_metrics_join_up_and_changes_are_marked(study):
    changes = [{"step": 7, "recommender.epsilon": 0.3}]
    results = study(network={"kind": "random"}, record={"costly_every": 5}, changes=changes)
    axes = results.plot("echo_chamber").axes[0]
    assert [list(line.get_xdata()) for line in axes.lines] == [[0, 5, 10, 12], [7, 7]]
    assert not axes.collections


def test_the_lorenz_curve_encloses_the_gini_coefficient(study):
    results = study(**NO_STANCES)
    x, y = results.figures()["exposure"].axes[1].lines[1].get_data()
    assert 1 - 2 * np.trapezoid(y, x) == pytest.approx(results.outcomes["gini"].item(), abs=1e-3)


def test_an_arm_without_the_swept_key_is_a_flat_line(study, two_arms):
    results = study(arms=two_arms, sweep={"recommender.epsilon": [0.4, 0.0, 0.2]})
    flat, swept = results.plot("ctr", against="recommender.epsilon").axes[0].lines
    random, *greedy = results.outcomes["ctr"]
    assert flat.get_xydata().tolist() == [[0.0, random], [0.4, random]]
    assert swept.get_xydata().tolist() == [[0.0, greedy[1]], [0.2, greedy[2]], [0.4, greedy[0]]]


def test_a_heat_map_puts_each_outcome_in_its_cell(study):
    kinds = ["linear", "clicked_only"]
    results = study(sweep={"recommender.epsilon": [0.4, 0.0, 0.2], "opinion.kind": kinds}, record={"metrics": ["ctr"]})
    axes = results.figures()["sweep-1"].axes[0]
    expected = results.outcomes.pivot(index="opinion.kind", columns="recommender.epsilon", values="ctr").loc[kinds]
    np.testing.assert_allclose(axes.collections[0].get_array(), expected)
    assert [label.get_text() for label in axes.get_yticklabels()] == kinds
    assert {text.get_position(): text.get_text() for text in axes.texts} == {
        (x, y): f"{value:.3g}" for (y, x), value in np.ndenumerate(expected)
    }
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Exploration rate ε", "Opinion rule")


def test_an_arm_keeps_its_colour_through_a_sweep_whose_points_are_dashed(study, two_arms):
    figures = study(
        arms=two_arms, sweep={"recommender.epsilon": [0.0, 0.2, 0.4]}, record={"metrics": ["ctr"]}
    ).figures()
    random, greedy = (rgb_to_hsv(to_rgb(line.get_color()))[0] for line in figures["sweep-1"].axes[0].lines)
    colours = [to_rgb(line.get_color()) for line in figures["curves"].axes[0].lines]
    assert len(set(colours)) == 2
    assert len({str(line._unscaled_dash_pattern) for line in figures["curves"].axes[0].lines[1:]}) == 3
    assert rgb_to_hsv(colours)[:, 0] == pytest.approx([random, greedy, greedy, greedy], abs=0.01)
    paths = figures["opinion-paths"].axes[0].collections[0].get_colors()
    assert rgb_to_hsv(paths[:, :3])[:, 0] == pytest.approx(random, abs=0.01)


def test_further_keys_are_averaged_out(study):
    sweep = {"recommender.epsilon": [0.0, 0.3], "opinion.gamma": [0.1, 0.3], "seed": [1, 2, 3]}
    results = study(sweep=sweep, record={"metrics": ["ctr"]})
    line = results.figures()["sweep-2"].axes[0].lines[0]
    np.testing.assert_allclose(line.get_ydata(), results.outcomes.groupby("opinion.gamma")["ctr"].mean())


def test_a_long_sweep_is_drawn_at_a_few_points_with_both_ends(study):
    results = study(steps=1, sweep={"seed": list(range(41))})
    assert [case.point["seed"] for case in report_data.ReportData(results).drawn] == [0, 10, 20, 30, 40]


def test_many_users_are_sampled_without_favouring_a_prejudice(study, monkeypatch):
    monkeypatch.setattr(report_data, "MOST_USERS", 1000)
    results = study(steps=0, users={"count": 10_000, "prejudice": [-1, 1]})
    users = report_data.ReportData(results).final_opinions[0][2]
    assert len(users) == pytest.approx(1000, abs=4 * 30)
    assert abs(users["prejudice"].mean()) < 4 / np.sqrt(1000)


@pytest.mark.parametrize("names", [["日本", "中国"], [f"{'a' * 40}{middle}{'z' * 40}" for middle in "xy"]])
def test_names_that_a_figure_would_confuse_are_numbered(names):
    assert [label[:3] for label in labels(names)] == ["[1]", "[2]"]
    assert f"“[2]” is {names[1]}" in key_to(names)


def test_the_paths_of_opinions_include_joiners(study):
    results = study(users={"count": 4}, joining={"rate": 1}, record={"metrics": ["ctr"]})
    lines = trajectories(report_data.ReportData(results)).figure.axes[0].collections[0]
    assert len(lines.get_paths()) == len(np.unique(lines.get_colors(), axis=0)) == len(results.users) > 4
