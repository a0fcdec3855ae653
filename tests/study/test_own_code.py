"""The user's code and objects: what a plug-in file can import, what reaches workers, and what identifies a run."""

import functools
import importlib
import pickle
import shutil
import sys
import threading
from typing import Any

import numpy as np
import pytest

import recloop
from recloop import InputError
from recloop.core.plugins import loading
from recloop.core.plugins.code_for_workers import using_job_code
from recloop.core.plugins.loading import code_of, load_class, name_of
from recloop.study.workers import workers_for

TINY = {"steps": 2, "users": {"count": 5}}
PLUG_IN = """
import recloop
import helpers
from tools.scale import twice

class Value(recloop.Metric):
    def measure(self, now):
        from late import EXTRA
        return twice(helpers.VALUE) + EXTRA
"""
READER = """
import recloop

class Reads(recloop.Metric):
    source: str

    def measure(self, now):
        return 0
"""


def run(out=None, jobs=1, **keys):
    return recloop.run(TINY, out, jobs=jobs, report=False, quiet=True, **keys)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def project(folder, value):
    files = {"plug.py": PLUG_IN, "helpers.py": f"VALUE = {value}", "late.py": "EXTRA = 0.5", "unused.py": ""}
    tools = {"tools/scale.py": "from .two import TWO\ntwice = lambda x: TWO * x", "tools/two.py": "TWO = 2"}
    write(folder, files | tools)
    return f"{folder}/plug.py:Value"


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A module of the user's that Python finds on its path."""
    write(tmp_path / "lib", {"own_library.py": "class Model:\n    value = 7\n"})
    monkeypatch.syspath_prepend(tmp_path / "lib")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module("own_library")
    del sys.modules["own_library"]


class Tally(recloop.Metric):
    """Counts its calls on top of what it was handed, so a shared object would show."""

    given: Any = None
    _counts: Any = None

    def measure(self, now):
        counts = self._counts if self.given is None else self.given
        if counts is None:
            return -1
        counts += 1
        return counts[0]


def trained(start):
    tally = Tally()
    tally._counts = np.array([start])
    return tally


def arms_of(**metrics):
    return {arm: {"metrics": {"own": metric}} for arm, metric in metrics.items()}


@pytest.mark.parametrize("where", ["here", "processes", "dask"])
def test_every_kind_of_own_code_runs_anywhere_without_its_files(tmp_path, library, monkeypatch, request, where):
    bonus, model = functools.cache(lambda: 100), library.Model()

    class FromNotebook(recloop.Metric):
        def measure(self, now):
            return bonus() + model.value

    arms = arms_of(
        one=project(tmp_path / "one", 1),
        two=project(tmp_path / "two", 2),
        notebook=FromNotebook,
        trained=trained(10),
        field={"kind": Tally, "given": np.array([20])},
        instance=Tally(given=np.array([30])),
    )

    def without_the_files(*arguments):
        for folder in ("one", "two", "lib"):
            shutil.rmtree(tmp_path / folder)
        return workers_for(*arguments)

    monkeypatch.setattr("recloop.study.options.workers_for", without_the_files)
    scheduler = request.getfixturevalue("cluster") if where == "dask" else None
    results = run(arms=arms, replications=2, jobs=1 if where == "here" else 2, scheduler=scheduler)
    assert results.outcomes.own.tolist() == np.repeat([2.5, 4.5, 107, 13, 23, 33], 2).tolist()


@pytest.mark.parametrize("name", ["plug.py", "helpers.py", "late.py", "tools/two.py"])
def test_an_edit_to_any_file_that_a_plug_in_reaches_stops_a_resume(tmp_path, name):
    own = {"metrics.own": project(tmp_path / "code", 1)}
    run(tmp_path / "out", **own)
    write(tmp_path / "code", {"unused.py": "X = 1"})
    shutil.move(tmp_path / "code", tmp_path / "moved")
    own = {"metrics.own": f"{tmp_path}/moved/plug.py:Value"}
    run(tmp_path / "out", replications=2, **own)
    with (tmp_path / "moved" / name).open("a") as file:
        file.write("\nTWO = VALUE = EXTRA = 3\n")
    with pytest.raises(InputError, match=f"differs in its plug-ins: {name.split('/')[-1]} has changed"):
        run(tmp_path / "out", replications=3, **own)


def test_so_does_an_edit_to_a_module_from_python_s_path(tmp_path, library):
    write(tmp_path, {"plug.py": "import own_library" + READER})
    own = {"metrics.own": {"kind": f"{tmp_path}/plug.py:Reads", "source": ""}}
    run(tmp_path / "out", **own)
    write(tmp_path, {"lib/own_library.py": "VALUE = 8"})
    with pytest.raises(InputError, match="has changed since Python imported it"):
        run(tmp_path / "out", **own)
    importlib.reload(library)
    with pytest.raises(InputError, match=r"differs in its plug-ins: own_library\.py has changed"):
        run(tmp_path / "out", **own)


@pytest.mark.parametrize("source", ["data", "data/deep/weights.txt", "code/data", "~/code/data"])
def test_so_does_an_edit_to_a_folder_or_a_relative_file_that_a_setting_names(tmp_path, monkeypatch, source):
    write(tmp_path / "code", {"plug.py": READER, "data/deep/weights.txt": "1"})
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    own = {"metrics.own": {"kind": "code/plug.py:Reads", "source": source}}
    run("code/data/out", **own), run("code/data/out", **own)
    write(tmp_path / "code", {"data/deep/weights.txt": "2"})
    with pytest.raises(InputError, match="differs in its inputs"):
        run("code/data/out", **own)


def test_what_a_class_closes_over_is_part_of_a_run_s_identity(tmp_path):
    value = 1

    class Closure(recloop.Metric):
        def measure(self, now):
            return value

    run(tmp_path, metrics={"own": Closure})
    value = 2
    with pytest.raises(InputError, match="differs in its plug-ins"):
        run(tmp_path, metrics={"own": Closure})


def test_a_neighbour_shadows_no_package_and_its_objects_unpickle(tmp_path, monkeypatch):
    reader = "import pickle, numpy, random, recloop, shapes\n" + READER.replace(
        "return 0", "return numpy.sum(random.choice([pickle.loads(bytes.fromhex(self.source)).size]))"
    )
    write(tmp_path, {"plug.py": reader, "numpy.py": "1 / 0", "random.py": "1 / 0", "shapes.py": "class Box: size = 4"})
    stored = b"cshapes\nBox\n)\x81."  # a `shapes.Box()`, as pickled by the user's training script
    assert run(**{"metrics.own": {"kind": f"{tmp_path}/plug.py:Reads", "source": stored.hex()}}).outcomes.own[0] == 4
    del sys.modules["shapes"]


def test_what_was_learned_is_part_of_a_run_s_identity_and_is_left_untouched(tmp_path):
    tally = trained(10)
    run(tmp_path, metrics={"own": tally})
    assert tally._counts.tolist() == [10]
    assert run(tmp_path, metrics={"own": trained(10)}, replications=2).outcomes.own.tolist() == [13, 13]
    for other in (trained(11), Tally(), Tally(given=np.array([10]))):
        with pytest.raises(InputError, match=r"differs in metrics\.own"):
            run(tmp_path, metrics={"own": other}, replications=2)
    with pytest.raises(InputError, match="hand the object in from Python again"):
        recloop.run(tmp_path / "scenario.toml")


def test_trained_parts_can_be_swept_and_an_untrained_one_inherits_nothing():
    assert run(sweep={"metrics.own": [trained(1), trained(2)]}).outcomes.own.tolist() == [4, 5]
    arms = {"usual": {}, **arms_of(blank=Tally())}
    study = TINY | {"metrics": {"own": trained(1)}, "arms": arms}
    assert recloop.run(study, report=False).outcomes.own.tolist() == [4, -1]


class Favourite(recloop.Scorer):
    def scores(self, view, users):
        return np.arange(view.items) == self._item


def test_a_trained_recommender_survives_wrapping_changes_and_pickling():
    favourite = Favourite()
    favourite._item = 1
    wrapped = {"kind": "explore", "probability": 0.5, "inner": favourite}
    model = recloop.LoopModel(TINY, recommender=wrapped, seed=0)
    model.change({"recommender.probability": 0})
    model = pickle.loads(pickle.dumps(model))
    model.step()
    assert model.users.average_stance().tolist() == [model.catalogue.stance[1]] * 5


def test_what_cannot_be_copied_or_sent_is_refused_in_one_line(monkeypatch):
    lock = threading.Lock()

    class Locking(recloop.Metric):
        def measure(self, now):
            with lock:
                return 1

    with pytest.raises(InputError, match="cannot be copied"):
        run(metrics={"own": Tally(given=lock)})
    assert run(metrics={"own": Locking}).outcomes.own[0] == 1
    with (
        using_job_code(code_of(name := name_of(Locking))),
        pytest.raises(InputError, match="Locking runs only with jobs=1"),
    ):
        monkeypatch.setattr(loading, "_defined", {})  # as on a worker
        load_class(name)
