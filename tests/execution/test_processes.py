"""Worker processes."""

import importlib
import os

import psutil

from escbench.collector import collect_recent
from escbench.execution import latency, local
from escbench.execution.processes import new_process
from support.training import train

# loky looks at a worker's memory at most once a second.
GROW = "import sys, time; sys.kept = b'x' * 400_000_000; time.sleep(1.1)"


def test_a_worker_that_grows_between_jobs_is_kept():
    with new_process() as pool:
        first = pool.submit(os.getpid).result()
        pool.submit(exec, GROW).result()
        assert pool.submit(os.getpid).result() == first


def test_joblibs_copy_of_loky_starts_no_worker():
    importlib.import_module("joblib.externals.loky.backend.context")
    with new_process() as pool:
        assert "joblib" not in pool.submit(eval, "' '.join(__import__('sys').orig_argv)").result()


def test_a_worker_frees_a_jobs_cycles_before_the_next():
    leave_cycle = "import sys, weakref; Cycle = type('C', (), {}); sys.left = weakref.ref(Cycle)"
    is_left = "__import__('sys').left() is not None"
    with new_process() as pool:
        pool.submit(collect_recent).result()
        pool.submit(exec, f"import gc; gc.disable(); {leave_cycle}", {}).result()
        assert pool.submit(eval, is_left).result()
        pool.submit(collect_recent).result()
        assert not pool.submit(eval, is_left).result()


def test_a_device_that_is_slow_to_start_is_timed_in_its_worker(monkeypatch):
    monkeypatch.setattr(local, "_SLOW_TO_START", {"cpu"})
    monkeypatch.setattr(latency, "time_in_turns", None)  # in this process only
    before = psutil.Process().children()
    assert train(executor="local", folds=1, epochs=1).latency.median_ms > 0
    workers = [each for each in psutil.Process().children() if "LokyProcess" in str(each.cmdline())]
    assert set(workers) <= set(before)


def test_a_worker_that_dies_while_timing_loses_no_result(monkeypatch, capsys):
    monkeypatch.setattr(local, "_SLOW_TO_START", {"cpu"})
    monkeypatch.setattr(latency, "measure_runs", lambda *_: os._exit(1))
    run = train(executor="local", folds=1, epochs=1)
    assert (len(run.folds), run.latencies) == (1, [])
    assert "`escbench measure` does it" in capsys.readouterr().err
