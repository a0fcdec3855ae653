"""Where jobs run: in this process, in local processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import loky
import psutil

from recloop.core.errors import InputError
from recloop.core.kernels.compiled import thread_count
from recloop.core.kernels.garbage_collection import collect_garbage_seldom

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_IDLE_SECONDS = 60
PROCESS_DIED = "its worker process died, perhaps for lack of memory"


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., Future]
    width: Callable[[], int]
    """How many jobs may be under way now."""
    threads: int
    """For each job's kernels."""
    in_process: bool = False


@contextmanager
def workers_for(jobs: int, scheduler: str | None) -> Iterator[Workers]:
    if scheduler:
        with _dask_client(scheduler) as client:
            submit = partial(client.get_executor(pure=False).submit, _run_apart, uuid.uuid4().hex)
            # Two jobs to a thread keep it busy, and show a cluster that scales itself that there is more to do.
            yield Workers(submit, lambda: 2 * _cluster_threads(client), threads=1)
    elif jobs == 1:
        yield Workers(_run_now, lambda: 1, thread_count(), in_process=True)
    else:
        processes = _Processes(jobs, max(1, thread_count() // jobs))
        try:
            yield Workers(processes.submit, lambda: jobs, processes.threads)
        finally:
            processes.stop()


def _run_now(work: Callable[..., Any], *arguments: Any) -> Future:
    future: Future = Future()
    try:
        future.set_result(work(*arguments))
    except InputError as error:
        future.set_exception(error)
    return future


class _Processes:
    """One pool per process, so that a process that dies takes only its own run with it."""

    def __init__(self, count: int, threads: int, idle_seconds: float | None = None) -> None:
        self.threads = threads
        self._idle_seconds = idle_seconds
        self._latest: dict[Any, Future | None] = {self._new_pool(): None for _ in range(count)}

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future:
        pool = next(pool for pool, future in self._latest.items() if future is None or future.done())
        try:
            future = pool.submit(work, *arguments)
        except loky.BrokenProcessPool:
            del self._latest[pool]
            pool = self._new_pool()
            future = pool.submit(work, *arguments)
        self._latest[pool] = future
        return future

    def stop(self) -> None:
        for pool in self._latest:
            pool.shutdown(kill_workers=True)

    def _new_pool(self) -> Any:
        limits = dict.fromkeys(_THREAD_LIMITS, str(self.threads))
        return loky.ProcessPoolExecutor(
            1, timeout=self._idle_seconds, initializer=_serve, initargs=(os.getpid(),), env=limits
        )


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def follow() -> None:
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


_of_this_thread = threading.local()


def _run_apart(study: str, work: Callable[..., Any], *arguments: Any) -> Any:
    """On a Dask worker: do the job in a child process.

    Dask would hand a job that kills its worker to the next one, and the next. Each study gets a new child,
    which has imported nothing from an earlier one.
    """
    own = _of_this_thread
    if getattr(own, "study", None) != study:
        if hasattr(own, "child"):
            own.child.stop()
        multiprocessing.current_process().daemon = False  # or it may have no children; ours end when it does
        own.study = study
        own.child = _Processes(1, threads=1, idle_seconds=_IDLE_SECONDS)
    try:
        return own.child.submit(work, *arguments).result()
    except loky.BrokenProcessPool:
        raise InputError(PROCESS_DIED) from None


def _cluster_threads(client: Any) -> int:
    """As of now, since workers come and go."""
    try:
        if not (threads := client.nthreads()):
            client.wait_for_workers(1, timeout=60)
    except TimeoutError as error:
        raise InputError(f"--scheduler: {client.scheduler.address} has had no worker for a minute") from error
    except (OSError, AttributeError) as error:  # a client that has lost its scheduler has None in its place
        raise InputError("--scheduler: the Dask scheduler has gone; the same command resumes the study") from error
    return max(sum(threads.values()), 1)


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask: in the checkout, run pip install ".[dask]"') from error
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address}") from error
