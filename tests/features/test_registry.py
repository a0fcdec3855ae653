"""The rest of recloop knows of a feature only through the registry."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import recloop
from recloop.core.parts.part import Part
from recloop.features import FeatureTables

REGISTRY = Path(recloop.__file__).parent / "features" / "__init__.py"
FEATURES = [path.parent.name for path in REGISTRY.parent.glob("*/__init__.py")]

# The folders are hidden, and not deleted from a copy, in which every kernel would be compiled anew.
STUDY = """
import sys, types
import recloop

registry = recloop.features = sys.modules["recloop.features"] = types.ModuleType("recloop.features")
registry.__path__ = []
exec(sys.stdin.read(), vars(registry))

import recloop.cli, recloop.testing
from recloop.scenario.listing import TABLES

scenario = {"steps": 2, "users.count": 20, "network": "random", "replications": 1}
results = recloop.run(scenario, jobs=1, quiet=True, report=False)
print(len(results.metrics), "boredom" in TABLES)
"""


def registry_without(features):
    """Its source, less the lines that import from these features or use what was imported."""
    source = REGISTRY.read_text(encoding="utf-8")
    packages = tuple(f"recloop.features.{feature}" for feature in features)
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom)]
    classes = [alias.name for node in imports if node.module.startswith(packages) for alias in node.names]
    mention = re.compile("|".join(rf"(?<![.\w]){name}\b" for name in [*packages, *classes]))
    return "\n".join(line for line in source.splitlines() if not mention.search(line))


def test_a_study_runs_without_the_folders_of_the_features():
    """That no feature needs another is a contract of lint-imports, so one study without any of them is enough."""
    command = [sys.executable, "-c", STUDY]
    done = subprocess.run(command, input=registry_without(FEATURES), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert done.stdout.split() == ["3", "False"]


def test_every_part_of_a_feature_has_a_kind():
    """Without one, `recloop list` would omit it, and result folders would name the module that it is in."""
    parts = list(FeatureTables().find(Part))
    assert parts
    assert [type(part) for part in parts if not part.built_in_kind] == []
