"""`recloop fit` from the file to its folder, and back into a run."""

import tomllib
from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop.agents.response_rules import Confirmation
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.scenario.design import read_design

QUICK = ("--compare", "clicked_only")


def test_a_run_s_log_gives_back_its_settings_and_a_scenario_like_it(command, readable_on_a_phone):
    truth = {"opinion.alpha": 0.25, "opinion.gamma": 0.2, "response.base_rate": 0.3, "response.position_bias": 0.5}
    world = {"steps": 30, "slate_size": 3, "replications": 2, "users.count": 300, "recommender": "epsilon_greedy"}
    world |= {"catalogue": {"kind": "synthetic", "items": 300, "warm_up": 0}, "record.log": True}
    original = recloop.run(world | truth, out="run", jobs=1, report=False)
    status, printed, errors = command("fit", "run/log.parquet", *QUICK)
    assert status == 0, errors
    assert "by 600 users" in errors
    assert "Under the linear rule, opinions move with what people see" in printed

    out = Path("results/log-fit").resolve()
    estimates = pd.read_csv(out / "estimates.csv")
    assert list(estimates.columns) == ["parameter", "estimate", "low", "high"]
    estimates = estimates.set_index("parameter")
    ranges = tomllib.loads((out / "fitted.toml").read_text("utf-8"))["sensitivity"]
    for key, value in (truth | {"users.prejudice.a": 1}).items():
        estimate, low, high = estimates.loc[key]
        assert abs(estimate - value) < high - low
        assert (ranges[key]["low"], ranges[key]["high"]) == pytest.approx((low, high), rel=1e-5)

    varied = SensitivityProblem(read_design(out / "fitted.toml")).assumptions
    assert varied["opinion.gamma"].axis.high == ranges["opinion.gamma"]["high"]
    assert not {"opinion.kind", "users.prejudice", "catalogue.stance"} & varied.keys()

    again = recloop.run(out / "fitted.toml", jobs=1, report=False, replications=1).outcomes.set_index("arm")
    assert again.ctr["epsilon_greedy"] == pytest.approx(original.outcomes.ctr.mean(), abs=0.015)  # four errors
    page = (out / "report.html").read_text("utf-8")
    assert "opinions never move" in page
    assert "targets by something outside the data" in page
    assert (out / "figures" / "calibration.png").exists()
    readable_on_a_phone(out / "report.html")


def test_what_cannot_be_told_is_blank_and_a_fit_of_other_data_is_kept(command, people):
    two_camps = {"gamma": 0, "prejudice": lambda rng, users: rng.choice([-0.6, 0.6], users), "steps": 60}
    people(**two_camps).to_csv("<b>log.csv", index=False)
    assert command("fit", "<b>log.csv", "--out", "out", *QUICK)[0] == 0
    written = Path("out/estimates.csv").read_text()
    assert "opinion.alpha,,,\n" in written
    assert "position_bias" not in Path("out/fitted.toml").read_text("utf-8")
    assert "<b>" not in (page := Path("out/report.html").read_text("utf-8"))
    assert "cannot tell opinion.alpha" in page
    prejudice = recloop.LoopModel("out/fitted.toml", seed=0).users.prejudice
    assert abs(prejudice).mean() == pytest.approx(0.6, abs=0.05)

    people(users=20).to_csv("other.csv", index=False)
    status, _, errors = command("fit", "other.csv", "--out", "out", *QUICK)
    assert (status, Path("out/estimates.csv").read_text()) == (1, written)
    assert "--overwrite" in errors


class Keener(Confirmation):
    pass


def test_a_fit_with_another_response_does_not_replace_the_stored_one(people, tmp_path):
    log = people(users=12, steps=4).drop(columns="stance")
    recloop.fit(log, tmp_path)
    with pytest.raises(recloop.InputError, match=r"differs in response\.kind"):
        recloop.fit(log, tmp_path, response=Keener)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rule", "linaer"], 'did you mean "linear"'),
        (["--set", "steps=3"], "has no part in a fit"),
        (["--set", "opinion.beta=0.5"], "fix those"),
        (["--set", "opinion.alpha=2"], "between 0 and 1"),
        (["--column", "user"], "ROLE=NAME"),
        (["--column", "user=who"], "has no column 'who'"),
        (["--scale", "7", "1"], "lowest and then the highest"),
        (["--items", "absent.csv"], "no item column"),
    ],
)
def test_bad_options_get_one_line_and_leave_nothing(arguments, message, command, people):
    people(users=12, steps=4).to_csv("log.csv", index=False)
    status, _, errors = command("fit", "log.csv", "--out", "out", *arguments)
    assert (status, errors.count("\n")) == (1, 1)
    assert message in errors
    assert not Path("out").exists()
