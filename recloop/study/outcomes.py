"""For commands that choose their runs as they go, and keep only each run's outcomes."""

import json
from collections.abc import Callable
from dataclasses import replace

from recloop.core.errors import InputError
from recloop.core.parts.settings import Table
from recloop.scenario.dotted_keys import flatten
from recloop.study.folder.claim import START_AFRESH
from recloop.study.folder.files import read_manifest, write_manifest
from recloop.study.folder.stored_runs import ResultFolder
from recloop.study.identity import difference
from recloop.study.plan import Run, describe
from recloop.study.runner import Advance, execute
from recloop.study.workers import Workers


def claim_for(search: Table, folder: ResultFolder, command: str) -> None:
    """Mark the folder as this search's, unless it holds another's. `search` is a run's identity and more."""
    search = json.loads(json.dumps(search, default=str))
    stored = read_manifest(folder.path).get("search")
    if stored and stored != search:
        if fault := difference(stored, search):
            raise InputError(f"{folder.path}: the stored search {fault}; {START_AFRESH}")
        old = flatten(stored)
        new = flatten(search)
        key = next(key for key in new | old if old.get(key) != new.get(key))
        raise InputError(
            f"{folder.path}: the stored search differs in {key}: "
            f"it has {json.dumps(old.get(key)):.80}, and the scenario {json.dumps(new.get(key)):.80}; {START_AFRESH}"
        )
    write_manifest(folder.path, command, {"search": search})


def run_for_outcomes(
    runs: list[Run],
    folder: ResultFolder,
    workers: Workers,
    advance: Advance,
    fault_in: Callable[[dict[str, float]], str | None] = lambda outcomes: None,
) -> list[Table | str]:
    """For each run its stored record, or the cause of its failure. A run that is stored is not repeated.

    A run also fails, and is not stored, if `fault_in` finds fault with its outcomes.
    """
    records: dict[str, Table | str] = {}
    for run in runs:
        if record := folder.record_of(run):
            if fault := difference(record["identity"], run.condition.identity):
                raise InputError(f"{folder.path}: the stored run ({describe(run.name)}) {fault}; {START_AFRESH}")
            records[run.key] = record
    advance(len(records))
    for run, output in execute([run for run in runs if run.key not in records], workers, advance):
        if isinstance(output, str):
            records[run.key] = output
        elif fault := fault_in(output.outcomes):
            empty = [f", with no {name} left from step {step:,}" for name, step in output.empty_since.items()]
            records[run.key] = fault + "".join(empty[:1])
        else:
            folder.save(run, replace(output, tables={}))
            records[run.key] = {name: value for name, value in vars(output).items() if name != "tables"}
    return [records[run.key] for run in runs]
