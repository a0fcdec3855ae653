import html
import re

import pandas as pd
import pytest
import tomli_w

import recloop


def stored_runs(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs/*/run.json")}


def text_of(folder):
    page = (folder / "report.html").read_text("utf-8").partition("<main>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page)).split())


def test_more_worlds_extend_a_study_and_workers_change_nothing(planted, planted_study, tested, tmp_path):
    small = tested(planted, tmp_path, worlds=4, jobs=2)
    pd.testing.assert_frame_equal(small.worlds, planted_study.worlds.head(len(small.worlds)))
    before = stored_runs(tmp_path)
    larger = tested(planted, tmp_path, worlds=6)
    after = stored_runs(tmp_path)
    assert before.items() <= after.items()
    assert len(after) - len(before) == 2 * 2 * 3  # worlds, arms and replications
    pd.testing.assert_frame_equal(larger.worlds, planted_study.worlds.head(len(larger.worlds)))

    for other in ({"sensitivity.response.lever": [0, 0.5]}, {"users.count": 7}):
        with pytest.raises(recloop.InputError, match="the stored search differs in"):
            tested(planted, tmp_path, worlds=6, **other)
    assert stored_runs(tmp_path) == after


def test_a_failed_world_is_counted_and_shown(planted, tested, tmp_path):
    study = tested(planted, tmp_path, worlds=16, report=True, **{"response.breaks_above": 0.75})
    (row,) = study.robustness.itertuples()
    assert (row.worlds, row.failed, row.share_failed) == (16, 4, 0.25)
    assert row.share_higher + row.share_lower + row.share_neither == 0.75
    failed = study.worlds[study.worlds.failure != ""]
    assert failed.index.equals(study.worlds.index[study.worlds["response.idle"] > 0.75])
    assert re.search("4 of the 16 worlds, a run failed.*1 change of one assumption failed.*too idle", text_of(tmp_path))


def test_a_world_without_a_value_is_undefined_and_not_a_tie(planted, parts, tested, tmp_path):
    table = {"others": "fixed", "metrics": ["late"], "steps": {"choices": [2, 3]}}
    study = tested(planted | {"metrics": {"late": f"{parts}:Late"}, "sensitivity": table}, tmp_path, True, worlds=4)
    row = study.robustness.set_index("metric").loc["late"]
    assert (row.share_higher, row.share_neither, row.share_undefined, row.verdict) == (0.5, 0, 0.5, "unknown")
    assert study.tipping.empty
    assert re.search("in 2 of the 2 worlds that can be judged.*Undefined or failed", text_of(tmp_path))


def test_the_report_says_why_an_assumption_was_not_varied(planted_study):
    assert re.search(
        "What was not varied.*rewiring.tolerance ?It has no effect without a network", text_of(planted_study.folder)
    )


def test_the_report_opens_in_plain_words_and_says_where_the_finding_reverses(planted_study):
    text, (row,) = text_of(planted_study.folder), planted_study.robustness.itertuples()
    opening = re.search(r"is higher under plus than under random in (\d+) of 64 worlds, and lower in (\d+)", text[:400])
    assert (int(opening[1]), int(opening[2])) == (64 * row.share_higher, 64 * row.share_lower)
    assert f"plus: lever 0.2 {planted_study.tipping.value[0]:g} " in text
    assert "not probabilities" in text
    assert "Nothing reads it. <b>" in text


def test_the_report_fits_a_phone(planted_study, readable_on_a_phone):
    readable_on_a_phone(planted_study.folder / "report.html")


def test_the_files_hold_the_tables(planted_study):
    for name in ("robustness", "tipping", "drivers", "ranks", "worlds", "ranges"):
        table, stored = getattr(planted_study, name), pd.read_csv(planted_study.folder / f"{name}.csv")
        assert (list(stored), len(stored)) == (list(table), len(table))


def test_a_frontier_s_answer_is_tested_against_its_budget(command, tmp_path):
    scenario = {
        "steps": 30,
        "users": {"count": 2000},
        "frontier": {
            "harm": "opinion_variance",
            "max_loss": 0.06,
            "trials": 4,
            "fresh_replications": 2,
            "remedies": {"explore": {"recommender": {"epsilon": 0.1}}},
        },
        "sensitivity": {"others": "fixed", "opinion.gamma": [0.01, 0.8]},
    }
    (tmp_path / "fix.toml").write_text(tomli_w.dumps(scenario))
    assert command("frontier", "fix.toml", "--jobs=1", "--out=found")[0] == 0
    status, output, errors = command("sensitivity", "found", "--worlds=8", "--jobs=1")
    assert status == 0, errors
    assert "is lower under explore than under baseline in" in output

    folder = tmp_path / "results" / "found-sensitivity"
    clicks = pd.read_csv(folder / "worlds.csv").pivot(index="world", columns="arm", values="ctr")
    kept = (clicks.explore >= 0.94 * clicks.baseline).mean()
    assert 0 < kept < 1
    assert pd.read_csv(folder / "robustness.csv").set_index("metric").share_within_budget["ctr"] == kept
    assert f"a fall of at most 6%, in {8 * kept:.0f} of 8" in output


def test_worlds_that_run_dry_are_counted(tested, tmp_path):
    """Of 30 items, two steps use up a few of those that a user likes, and 40 steps many."""
    scenario = {
        "steps": 40,
        "slate_size": 1,
        "users": {"count": 20},
        "catalogue": {"kind": "synthetic", "items": 30, "warm_up": 0},
        "record": {"metrics": ["ctr"]},
        "arms": {"one": {"recommender": "random"}, "same": {"recommender": "random"}},
        "sensitivity": {"others": "fixed", "steps": {"choices": [2, 40]}, "fresh_replications": 3},
    }
    tested(scenario, tmp_path, worlds=4, report=True)
    assert re.search("This world is running dry.*In 2 of the 4 worlds, some arm's users used up", text_of(tmp_path))


def test_an_ordinary_report_s_lead_says_that_its_finding_reverses_in_a_sweep(planted):
    sweep = {"response.lever": [0.1, 0.6, 0.9]}
    page = recloop.run(planted, jobs=1, report=False, replications=4, sweep=sweep)._repr_html_()
    assert "changes sign along the sweep" in re.search("<li>(.*?)</li>", page)[1]


def test_a_world_that_emptied_is_warned_of(planted, tmp_path, capsys):
    scenario = planted | {"users": {"count": 20}, "leaving": {"rate": 1}}
    scenario["sensitivity"] = {"others": "fixed", "response.lever": {"choices": [0.2, 0.3]}}
    recloop.sensitivity(scenario, tmp_path, worlds=2, jobs=1)
    for text in (capsys.readouterr().out, text_of(tmp_path)):
        assert "The platform emptied. No users were left in 10 of 10 runs under random" in text
        assert "In 2 of the 2 worlds, some run ended with no users" in text


def test_the_scenario_s_headlines_lead_the_answer(planted, tested):
    scenario = planted | {"users": {"count": 20}, "record": {}, "headlines": ["opinion_mean", "opinion_variance"]}
    scenario["sensitivity"] = {"others": "fixed", "response.lever": {"choices": [0.2, 0.3]}}
    assert tested(scenario, worlds=2).robustness.metric[:2].tolist() == scenario["headlines"]
