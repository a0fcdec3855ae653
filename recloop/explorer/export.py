"""A run as files: the scenario that repeats it, and its metrics at every step."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import tomli_w

from recloop.explorer.arm import Arm
from recloop.explorer.settings.arm_names import whole_history
from recloop.explorer.tab import OpenScenario
from recloop.scenario.design import ONLY_ARM
from recloop.study.folder.files import write_csv
from recloop.study.folder.stored_settings import beyond, for_toml, shared_settings


def scenario_toml(opened: OpenScenario) -> str:
    """It ends at the run's latest step, or at the scenario's own last step if the run has not begun."""
    arms = {
        name: arm.start.as_table() | {"steps": opened.run.step or arm.start.steps, "changes": arm.all_changes()}
        for name, arm in _by_name(opened).items()
    }
    base = shared_settings(list(arms.values()))
    named = {} if list(arms) == [ONLY_ARM] else {"arms": {name: beyond(table, base) for name, table in arms.items()}}
    title = opened.design.title
    if title and opened.chosen != list(opened.written.items())[:2]:
        title += " (edited in the explorer)"
    design = opened.design
    of_study = {"question": design.question, "headlines": design.headlines, "caveats": design.caveats}
    given = {key: value for key, value in of_study.items() if value}
    return tomli_w.dumps(for_toml({"title": title, **given, **base, **named}))


def metrics_csv(opened: OpenScenario) -> str:
    latest = opened.run.step
    table = pd.concat(
        pd.DataFrame({"arm": name, "step": np.arange(latest + 1), **arm.series.table(latest)})
        for name, arm in _by_name(opened).items()
    )
    with TemporaryDirectory() as folder:
        write_csv(table.reset_index(drop=True), path := Path(folder, "metrics.csv"))
        return path.read_text(encoding="utf-8")


def _by_name(opened: OpenScenario) -> dict[str, Arm]:
    arms = opened.run.arms
    if [arm.name for arm in arms] == [ONLY_ARM]:
        return {ONLY_ARM: arms[0]}
    names = [whole_history(opened.periods(arm), opened.run.step or arm.start.steps) for arm in arms]
    if len(set(names)) < len(names):
        names = [f"{name} ({letter})" for name, letter in zip(names, "AB", strict=True)]
    return dict(zip(names, arms, strict=True))
