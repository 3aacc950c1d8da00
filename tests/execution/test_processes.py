"""Worker processes."""

import os

from escbench.execution.processes import new_process

# loky looks at a worker's memory at most once a second.
GROW = "import sys, time; sys.kept = b'x' * 400_000_000; time.sleep(1.1)"


def test_a_worker_that_grows_between_jobs_is_kept():
    with new_process() as pool:
        first = pool.submit(os.getpid).result()
        pool.submit(exec, GROW).result()
        assert pool.submit(os.getpid).result() == first
