"""One run as a worker sees it. A job carries all that it needs, so workers need no shared disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa

import recloop
from recloop.config.scenario import Scenario
from recloop.kernels.compiled import threads
from recloop.kernels.draws import Draws
from recloop.model.assembly import Prepared
from recloop.model.inputs import Inputs
from recloop.model.loop import LoopModel
from recloop.model.start import make_catalogue
from recloop.model.tables import tables_of
from recloop.model.used_up import share_used_up
from recloop.settings.base import Table, validate
from recloop.settings.carried import Code, shipped
from recloop.settings.errors import InputError
from recloop.settings.plugins import explain
from recloop.world.catalogue import Catalogue


@dataclass(frozen=True)
class Job:
    table: Table
    replication: int
    inputs: Inputs
    code: Code
    version: str
    threads: int
    catalogue: Catalogue | None = None


@dataclass(frozen=True)
class Output:
    tables: dict[str, pa.Table]
    outcomes: dict[str, float]
    """Each metric as one number for the whole run."""
    metrics: dict[str, Table]
    """What each of those numbers is."""
    used_up: float | None = None
    """The share of what users would click that they can no longer be shown."""
    empty_since: dict[str, int] = field(default_factory=dict)
    """Each population that ended with no members, and the step from which it had none."""


@contextmanager
def _working_on(job: Job) -> Iterator[Scenario]:
    if job.version != recloop.__version__:
        raise InputError(f"a worker has recloop {recloop.__version__}, not {job.version}")
    try:
        with shipped(job.code), threads(job.threads):
            yield validate(Scenario, job.table)
    except (Exception, SystemExit) as error:
        # An error of the user's own class might not survive the way back.
        raise InputError(explain(error)) from error


def build_catalogue(job: Job) -> Catalogue:
    with _working_on(job) as scenario:
        return make_catalogue(scenario, job.inputs, Draws(scenario.seed, job.replication))


def simulate(job: Job, on_step: Callable[[], None] | None = None) -> Output:
    with _working_on(job) as scenario:
        model = LoopModel(scenario, replication=job.replication, prepared=Prepared(job.inputs, job.catalogue))
        try:
            while model.running:
                for _ in range(model.leap()):
                    if on_step:
                        on_step()
            return _output(model)
        finally:
            # A Mesa model is a reference cycle, and collecting it takes longer than a tiny run.
            for finished in (model.twin.model, model) if model.twin else (model,):
                finished.world.__dict__.clear()
                finished.__dict__.clear()


def _output(model: LoopModel) -> Output:
    recorder = model.recorder
    descriptions = {name: metric.described(name) for name, metric in recorder.metrics.items()}
    for name in recorder.closing_values:
        descriptions[name]["over"] = f"mean of the last {len(recorder.closing):,} steps"
    used_up = share_used_up(model.world, model.rules.response, model.rules.slate_size)
    return Output(tables_of(model), recorder.outcomes(), descriptions, used_up, recorder.empty_since)
