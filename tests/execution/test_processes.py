"""Worker processes."""

import importlib
import os

from escbench.collector import collect_recent
from escbench.execution.processes import new_process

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
