"""`recloop.fit`: read, estimate, test on held-out users, and write."""

import hashlib
import inspect
import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from recloop.agents.opinion_rules import OpinionRule
from recloop.analyses.fit.arrange import arrange
from recloop.analyses.fit.clicks import Clicks
from recloop.analyses.fit.estimates import Estimates, estimate
from recloop.analyses.fit.evidence import Evidence
from recloop.analyses.fit.held_out import hold_out
from recloop.analyses.fit.log_estimates import estimate_log, with_appeal
from recloop.analyses.fit.panel import Panel
from recloop.analyses.fit.read import read_rows
from recloop.analyses.fit.result import Fit
from recloop.analyses.fit.rows import Rows
from recloop.analyses.fit.scenario import as_toml, fitted_scenario
from recloop.analyses.fit.unknowns import Unknowns
from recloop.core.errors import InputError
from recloop.data.graphs.graph import Graph
from recloop.data.graphs.read import from_networkx, read_graph
from recloop.study.folder.claim import START_AFRESH, claimed
from recloop.study.folder.files import read_manifest, write_csv, write_manifest, write_text
from recloop.study.terminal import console, results_console

File = str | Path
Rule = str | type[OpinionRule]

_MOST_IMPRESSIONS = 4_000_000  # a fit makes about 200 passes over them


def fit(
    data: File | pd.DataFrame,
    out: File | None = None,
    *,
    rule: Rule = "linear",
    compare: Sequence[Rule] | None = None,
    items: File | None = None,
    ties: File | nx.Graph | None = None,
    directed: bool | None = None,
    columns: Mapping[str, str] | None = None,
    scale: tuple[float, float] | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    comments: bool | None = None,
    sheet: str | None = None,
    overwrite: bool = False,
    **fixed: Any,
) -> Fit:
    """Estimate the model from a log of impressions, or from a panel of measured opinions.

    `rule` is the opinion rule to fit. Those of `compare`, by default the built-in ones, are scored beside it on
    held-out users. `items` gives the stances of a log's items, and `ties` who listens to whom in a panel. `columns`
    maps roles to unusual column names, and `scale` is the lowest and highest opinion, or in a log stance.
    `fixed` holds dotted keys of
    `opinion` and `response` that are not to be estimated. With `out`, the estimates, a scenario and a report are
    written to that folder.
    """
    if scale is not None and not (len(scale) == 2 and -math.inf < scale[0] < scale[1] < math.inf):
        raise InputError(f"scale: should be the lowest and then the highest value, not {scale}")
    unknowns = Unknowns.of(rule, fixed)
    folder, item_file, ties_file = (_as_path(given) for given in (out, items, ties))
    file = _as_path(data)
    name = file.name if file else "the table"

    with claimed(folder, "fit", overwrite) if folder else nullcontext():
        graph = _graph(ties, directed, encoding)
        options = {"encoding": encoding, "header": header, "comments": comments, "sheet": sheet}
        table = read_rows(file or data, items=item_file, columns=columns, scale=scale, **options)
        rows, notes = arrange(table, graph)
        notes = notes + ([graph.note] if graph else [])
        account = table.account
        del table  # for a large file, most of the memory

        if "opinion" not in rows.columns and len(rows) > _MOST_IMPRESSIONS:
            rows = rows.sample(_MOST_IMPRESSIONS)
            notes.append(f"The fit uses a random sample of the users, with {len(rows):,} impressions.")

        rules = _rules(unknowns, compare, rows, name)
        identity = {
            "data": _fingerprint(rows),
            "rules": [each.rule.kind for each in rules],
            "fixed": repr(unknowns.given),
        }
        if folder and read_manifest(folder).get("fit", identity) != identity:
            raise InputError(f"{folder}: holds a fit of other data or settings; {START_AFRESH}")

        evidence, found = _estimated(rows, unknowns)
        trial = hold_out(evidence, rules, found.point)
        scenario = fitted_scenario(name, rows, unknowns, found, ties_file, directed)
        result = Fit(name, unknowns.name, isinstance(evidence, Panel), notes, account, scenario, found, trial, folder)
        if caveats := result.caveats():
            scenario["caveats"] = caveats
        if folder:
            _write(result, folder, identity)
    return result


def fit_from_command_line(
    file: Path, out: Path | None, columns: Sequence[str], fixed: Mapping[str, Any], **options: Any
) -> None:
    if faulty := [column for column in columns if "=" not in column]:
        raise InputError(f"--column {faulty[0]}: should read ROLE=NAME, such as user=visitor")
    if taken := [key for key in fixed if key in inspect.signature(fit).parameters]:
        raise InputError(f"--set {taken[0]}: is an option of its own; see `recloop fit --help`")
    out = out or Path("results", f"{file.name.partition('.')[0]}-fit")
    named = {role.strip(): name.strip() for role, _, name in (column.partition("=") for column in columns)}
    with console.status("Fitting"):
        result = fit(file, out, columns=named, **options, **fixed)
    for note in (result.account, *result.notes):
        console.print(note, soft_wrap=True)
    results_console().print(f"{result!r}\nReport: {out.expanduser().resolve() / 'report.html'}", soft_wrap=True)


def _estimated(rows: Rows, unknowns: Unknowns) -> tuple[Evidence, Estimates]:
    if "opinion" in rows.columns:
        panel = Panel(rows)
        return panel, estimate(panel, unknowns)
    log, search = with_appeal(Clicks(rows), unknowns)
    return log, estimate_log(log, unknowns, search)


def _as_path(given: Any) -> Path | None:
    return Path(given).expanduser() if isinstance(given, File) else None


def _graph(ties: File | nx.Graph | None, directed: bool | None, encoding: str | None) -> Graph | None:
    if file := _as_path(ties):
        return read_graph(file, directed=directed, encoding=encoding)
    return None if ties is None else from_networkx(ties, directed=directed)


def _rules(unknowns: Unknowns, compare: Sequence[Rule] | Rule | None, rows: Rows, name: str) -> list[Unknowns]:
    """The rule to fit, and then its rivals."""
    needs_clicks = {"clicked_only"} if "clicked" not in rows.columns else set()
    if compare is None:
        can_differ = {"stance", "opinion"} & rows.columns.keys()
        compare = [kind for kind in OpinionRule.kinds if can_differ and kind not in needs_clicks]
    rules = {unknowns.name: unknowns}
    for rival in map(unknowns.with_rule, [compare] if isinstance(compare, str | type) else compare):
        if rules.setdefault(rival.name, rival).rule.kind != rival.rule.kind:
            raise InputError(f"two of the rules are called {rival.name}; rename one")
    if needs_clicks & rules.keys():
        raise InputError(f"{name}: has no clicked column, which the clicked_only rule needs")
    return list(rules.values())


def _fingerprint(rows: Rows) -> str:
    digest = hashlib.sha256()
    matrix = rows.ties.matrix if rows.ties else None
    ties = () if matrix is None else (matrix.indptr, matrix.indices, matrix.data)
    for array in (rows.starts, rows.step, *rows.columns.values(), *ties):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _write(result: Fit, folder: Path, identity: Mapping[str, Any]) -> None:
    from recloop.analyses.fit.report import write_report  # matplotlib is slow to import

    write_manifest(folder, "fit", {"fit": identity})
    write_csv(result.estimates, folder / "estimates.csv")
    write_csv(result.held_out, folder / "held_out.csv")
    write_text(folder / "fitted.toml", as_toml(result.scenario, result.found))
    write_report(result, folder)
