"""What a result folder says about its study: the scenario with every default filled in, and the manifest."""

import importlib.metadata
import platform
from functools import cache
from typing import Any

import tomli_w

import recloop
from recloop.core.settings import Table
from recloop.model.design import ONLY_ARM
from recloop.study.plan import Plan
from recloop.study.tables import beyond, shared_settings

_PACKAGES = ("mesa", "numba", "numpy", "pandas", "pyarrow", "scipy", "networkx", "implicit", "cornac")


def resolved_scenario(plan: Plan) -> str:
    """A scenario file that runs the same study again. What the sweep varies is left to the sweep."""
    design = plan.design
    tables: dict[str, list[Table]] = {arm: [] for arm in design.arms}
    for condition in plan.conditions:
        tables[condition.arm].append(_with_graph_as_file(condition.table))
    arms = {arm: _filled_in(design.arms[arm], shared_settings(own), design.sweep) for arm, own in tables.items()}
    base = shared_settings(list(arms.values()))
    study = {"title": design.title, "replications": design.replications, **base}
    if list(arms) != [ONLY_ARM]:
        study["arms"] = {arm: beyond(table, base) for arm, table in arms.items()}
    if design.sweep:
        study["sweep"] = design.sweep
    return tomli_w.dumps(study)


def _filled_in(written: Table, agreed: Table, sweep: Table) -> Table:
    """`agreed`, except that a part whose kind or whole table is swept stays as it was written."""
    table = dict(agreed)
    for key in sweep:
        section, _, rest = key.partition(".")
        if section in written and isinstance(written[section], dict) and (section not in table or not rest):
            table[section] = written[section]
    return table


def _with_graph_as_file(table: Table) -> Table:
    network = dict(table["network"])
    if "graph" in network:
        network |= {"kind": "file", "path": network.pop("graph")}
    return table | {"network": network}


def manifest(plan: Plan, metrics: Table, failures: list[Table]) -> Table:
    files = {path for condition in plan.conditions for path in condition.inputs.files}
    return {
        "title": plan.design.title or plan.design.name,
        "versions": _versions(),
        "inputs": {str(path): plan.file_hash(path) for path in sorted(files)},
        "notes": plan.notes,
        "replications": plan.design.replications,
        "arms": list(plan.design.arms),
        "sweep": plan.labels,
        "metrics": metrics,
        "conditions": [
            {"arm": c.arm, "point": c.point, "users": len(c.inputs.ids), **c.identity} for c in plan.conditions
        ],
        "failures": failures,
    }


@cache
def _versions() -> dict[str, Any]:
    versions = {"recloop": recloop.__version__, "python": platform.python_version()}
    for name in _PACKAGES:
        for found in importlib.metadata.distributions(name=name):
            versions[name] = found.version
    return versions
