"""Every way of running a study gives the same tables, and one run's end is not the others'."""

import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

import recloop
from recloop import InputError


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


@pytest.fixture
def cluster(tmp_path):
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", *local]
    home = tmp_path / "elsewhere"
    home.mkdir()
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *arguments], cwd=home, stderr=subprocess.DEVNULL)
        for arguments in (["scheduler", "--port", str(port), *local], worker, worker)
    ]
    with pytest.importorskip("distributed").Client(address, timeout=60) as client:
        client.wait_for_workers(2, timeout=60)
    yield address
    for process in processes:
        process.kill()
        process.wait()


def test_dask_workers_need_none_of_the_user_s_files(study, cluster, assert_same, monkeypatch):
    ties = study.with_name("ties.txt")
    ties.write_text("".join(f"{user} {(user + 1) % 40}\n" for user in range(40)))
    local = recloop.run(study, jobs=1, report=False, **{"network.path": ties})
    workers_for = recloop.study.api.workers_for

    def without_the_files(*arguments):
        ties.unlink(), study.with_name("parts.py").unlink()
        return workers_for(*arguments)

    monkeypatch.setattr(recloop.study.api, "workers_for", without_the_files)
    assert_same(recloop.run(study, scheduler=cluster, report=False, **{"network.path": ties}), local)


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
        wait_for(lambda: flag.read_text() and list(out.glob("runs/[!.]*")))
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
