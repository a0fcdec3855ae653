import importlib
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import recloop

FILES = {
    "constants": "EMPTY = -1\nSCALE = 1\nUNUSED = 0\n",
    "rules": """
from numba.extending import overload
import constants
from constants import EMPTY
from recloop.core.kernels.compiled import helper

@helper
def add(value):
    return value + EMPTY

@helper
def multiply(value):
    return value * constants.SCALE

def offset(value): ...

@overload(offset)
def _offset(value):
    return lambda value: value + 0
""",
    "fused": """
from recloop.core.kernels.compiled import kernel
from rules import add, multiply, offset

def fuse(rule):
    @kernel
    def fused(value):
        return offset(rule(value))
    return fused

kernels = fuse(add), fuse(multiply)
""",
}


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """Imports the files anew after an edit, and gives each kernel's value of 10 and whether it was compiled."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def call(old="", new=""):
        for name, source in FILES.items():
            (tmp_path / f"{name}.py").write_text(source.replace(old, new), encoding="utf-8")
        kernels = importlib.import_module("fused").kernels
        values = [(kernel(10), "loaded" if kernel.stats.cache_hits else "compiled") for kernel in kernels]
        for name in FILES:
            del sys.modules[name]
        return values

    return call


def test_a_kernel_is_compiled_again_only_if_what_it_refers_to_has_changed(afresh, tmp_path):
    assert afresh() == [(9, "compiled"), (10, "compiled")]
    assert afresh() == [(9, "loaded"), (10, "loaded")]
    assert afresh("UNUSED = 0", "UNUSED = 1") == afresh("from ", "# A comment\nfrom ") == afresh()
    assert afresh("EMPTY = -1", "EMPTY = -2") == [(8, "compiled"), (10, "loaded")]
    assert afresh("SCALE = 1", "SCALE = 3") == [(9, "loaded"), (30, "compiled")]
    assert afresh("value + EMPTY", "value - EMPTY") == [(11, "compiled"), (10, "loaded")]
    assert afresh("value + 0", "value + 5") == [(14, "compiled"), (15, "compiled")]
    for file in (tmp_path / "cache").rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert afresh() == [(9, "compiled"), (10, "compiled")]


def test_a_cache_that_cannot_be_written_only_costs_time(afresh, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way", encoding="utf-8")
    assert afresh() == [(9, "compiled"), (10, "compiled")]


@pytest.mark.parametrize(
    "private",
    [
        "numba.core.caching.NullCache",
        "numba.core.compiler.CompileResult._rebuild",
        "numba.core.compiler.CompileResult._reduce",
        "numba.core.codegen.CPUCodegen.magic_tuple",
    ],
)
def test_a_private_part_of_numba_that_has_gone_only_costs_time(afresh, monkeypatch, private):
    monkeypatch.delattr(private)
    monkeypatch.delitem(sys.modules, "recloop.core.kernels.disk_cache", raising=False)
    assert afresh() == afresh() == [(9, "compiled"), (10, "compiled")]


def test_studies_run_without_the_compiler_and_give_the_same_results(tmp_path):
    small = {"users.count": 20, "steps": 3, "replications": 1}
    studies = {
        "opinions": {"scenario": "opinion_loop", **small},
        "ratings": {"scenario": {"recommender": {"kind": "mf", "epochs": 2}}, **small}
        | {"catalogue": {"kind": "synthetic", "items": 40}},
    }
    program = f"import recloop\nfor out, keys in {studies}.items(): recloop.run(out=out, report=False, **keys)"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", program], cwd=tmp_path, env=environment, check=True
    )
    for out, keys in studies.items():
        compiled, plain = recloop.run(report=False, **keys).metrics, recloop.load(tmp_path / out).metrics
        assert np.isfinite(plain["ctr"]).any()
        pd.testing.assert_frame_equal(compiled, plain, atol=1e-4)
