import matplotlib as mpl
import numpy as np
import pytest
from scipy import stats

from recloop import InputError


def test_groups_agree_with_the_users_table_and_scipy(compared):
    users = compared.users.query("arm == 'greedy' and prejudice > 0")
    means = users.groupby("replication")["opinion"].mean()
    group = users["group"].iloc[0]
    table = compared.by_group().set_index(["arm", "group", "metric"])
    row = table.loc["greedy", group, "opinion_mean"]
    interval = stats.ttest_1samp(means, 0).confidence_interval()
    assert (row["step"], row["replications"]) == (40, 6)
    assert [row["mean"], row["low"], row["high"]] == pytest.approx([means.mean(), *interval], abs=1e-6)
    assert set(compared.by_group(over_time=True)["step"]) == set(range(41))


def test_each_condition_is_broken_down_at_its_own_last_step(study, two_arms):
    sweep = {"steps": [2, 5], "recommender.epsilon": [0.1, 0.2]}
    table = study(arms=two_arms, sweep=sweep, users={"count": 40, "group": "side"}).by_group()
    assert (table["step"] == table["steps"]).all()
    assert table[table["metric"] == "ctr"].groupby("arm").size().to_dict() == {"random": 4, "greedy": 8}
    assert table["low"].isna().all()


def test_a_band_is_the_t_interval_at_each_step(compared):
    axes = compared.plot("opinion_variance").axes[0]
    runs = compared.metrics.query("arm == 'greedy'").pivot(
        index="replication", columns="step", values="opinion_variance"
    )
    np.testing.assert_allclose(axes.lines[1].get_ydata(), runs.mean())
    corners = axes.collections[1].get_paths()[0].vertices
    at_20 = corners[corners[:, 0] == 20, 1]
    assert [at_20.min(), at_20.max()] == pytest.approx(stats.ttest_1samp(runs[20], 0).confidence_interval())


def test_what_a_study_lacks_is_refused_by_name(study):
    results = study(steps=0)
    with pytest.raises(InputError, match='did you mean "opinion_mean"'):
        results.plot("opinion_men")
    with pytest.raises(InputError, match='"seed" does not vary'):
        results.plot("opinion_mean", against="seed")
    with pytest.raises(InputError, match="0 steps"):
        results.plot("opinion_mean")
    with pytest.raises(InputError, match=r"users\.group"):
        results.by_group()


def test_a_notebook_gets_text_and_pictures_and_keeps_its_settings(compared):
    with mpl.rc_context({"font.size": 31}):
        before = mpl.rcParams.copy()
        figure = compared.plot("ctr")
        assert figure._repr_png_().startswith(b"\x89PNG")
        assert dict.__eq__(mpl.rcParams, before)  # as plain dicts: reading "backend" would choose one
    assert figure.axes[0].xaxis.label.get_fontsize() == 9
    assert "highest under greedy" in compared._repr_html_()
    assert "arms=['random', 'greedy', 'again'], replications=6" in repr(compared)
