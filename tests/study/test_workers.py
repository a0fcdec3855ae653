"""Every way of running a study gives the same tables, and one run's end is not the others'."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future

import psutil
import pytest

import recloop
from recloop import InputError
from recloop.scenario.design import read_design
from recloop.study.plan import Plan
from recloop.study.runner import execute
from recloop.study.workers import Workers, workers_for


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def with_fragile_arm(study, fate):
    flag = study.with_name("flag.on")
    flag.touch()
    fragile = f"{{ kind = 'parts.py:Fragile', flag = '{flag.with_suffix('')}', fate = '{fate}' }}"
    arm = f"odd = {{ recommender = 'random', metrics.fragile = {fragile} }}\n"
    study.write_text(study.read_text().replace("\n[sweep]", arm + "\n[sweep]"))
    return flag


def test_two_processes_give_the_tables_of_one(study, assert_same):
    assert_same(recloop.run(study, jobs=2, report=False), recloop.run(study, jobs=1, report=False))


def test_dask_workers_need_none_of_the_user_s_files(study, cluster, assert_same, monkeypatch):
    ties = study.with_name("ties.txt")
    ties.write_text("".join(f"{user} {(user + 1) % 40}\n" for user in range(40)))
    local = recloop.run(study, jobs=1, report=False, **{"network.path": ties})

    def without_the_files(*arguments):
        ties.unlink(), study.with_name("parts.py").unlink()
        return workers_for(*arguments)

    monkeypatch.setattr("recloop.study.options.workers_for", without_the_files)
    assert_same(recloop.run(study, scheduler=cluster, report=False, **{"network.path": ties}), local)


def test_a_run_that_crashes_takes_no_dask_worker_with_it(study, cluster, client):
    with_fragile_arm(study, "dies")
    processes = client.run(os.getpid)
    with pytest.raises(InputError, match=r'arm "odd".*its worker process died.*the 3 that finished'):
        recloop.run(study, study.with_name("out"), scheduler=cluster, report=False, replications=1)
    assert client.run(os.getpid) == processes


def test_the_width_follows_the_cluster(cluster, client):
    with workers_for(1, cluster) as workers:
        assert workers.width() == 2
        client.cluster.scale(2)
        client.wait_for_workers(2, timeout=60)
        assert workers.width() == 4


def test_more_jobs_start_when_the_width_grows_though_none_has_ended():
    started, widths = [], iter([1, 3])

    def submit(*_):
        started.append(future := Future())
        for each in started if len(started) == 3 else ():
            each.set_result("ended")
        return future

    runs = Plan(read_design({"replications": 3})).runs
    workers = Workers(submit, lambda: next(widths, 3), threads=1)
    assert [outcome for _, outcome in execute(runs, workers, lambda _: None)] == ["ended"] * 3


@pytest.mark.parametrize(
    ("fate", "jobs", "cause"),
    [("raises", 1, r"ZeroDivisionError.*parts\.py, line \d+"), ("dies", 2, "its worker process died")],
)
def test_a_failing_run_is_named_and_the_others_are_kept(study, tmp_path, fate, jobs, cause):
    flag, out = with_fragile_arm(study, fate), tmp_path / "out"
    with pytest.raises(InputError, match=rf'arm "odd", replication 0\) failed: {cause}.*the 3 that finished'):
        recloop.run(study, out, jobs=jobs, report=False, replications=1)
    assert recloop.load(out).outcomes.arm.tolist() == ["random", "mf", "mf"]
    flag.unlink()
    assert recloop.run(study, out, jobs=1, report=False, replications=1).outcomes.fragile.count() == 1


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("stop", "jobs"), [("SIGKILL", "2"), ("SIGINT", "2"), ("SIGINT", "1")])
def test_a_study_stopped_halfway_resumes_to_the_same_tables(study, tmp_path, assert_same, stop, jobs):
    flag, out = with_fragile_arm(study, "waits"), tmp_path / "out"
    process = subprocess.Popen(
        [sys.executable, "-m", "recloop", "run", study, "--out", out, "--jobs", jobs],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_for(lambda: flag.read_text() and list(out.glob("runs/*/run.json")))
        with pytest.raises(InputError, match="another recloop command is writing here"):
            recloop.run(study, out)
        worker = psutil.Process(int(flag.read_text()))
        process.send_signal(getattr(signal, stop))
        errors = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    if stop == "SIGINT":
        assert (process.returncode, errors.count("\n")) == (130, 1)
    with pytest.raises(InputError, match="has not finished"):
        recloop.load(out)
    flag.unlink()
    assert_same(recloop.run(study, out, jobs=1, report=False), recloop.run(study, jobs=1, report=False))
