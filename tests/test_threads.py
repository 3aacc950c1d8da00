import subprocess
import sys

# In a process of its own, since the suite may run with OpenMP limited to one thread.
SCRIPT = """
import threadpoolctl
from escbench.threads import limited_threads, thread_pool

with limited_threads(1), thread_pool(1) as pool:
    libraries = pool.submit(threadpoolctl.threadpool_info).result()
print({library["num_threads"] for library in libraries})
"""


def test_a_pools_threads_keep_to_the_limit(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).strip() == "{1}"
