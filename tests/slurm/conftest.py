import subprocess
import sys
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def slurm():
    """A running one-node cluster, which Slurm's commands in this process then address."""
    if sys.platform != "linux":
        pytest.skip("needs Linux")
    pytest.importorskip("submitit")
    with (
        tempfile.TemporaryDirectory() as folder,  # short, since it holds sockets
        subprocess.Popen(
            [Path(__file__).with_name("cluster.sh"), folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as script,
        pytest.MonkeyPatch.context() as patch,
    ):
        if (answer := script.stdout.readline().strip()) != "ready":
            pytest.skip(f"needs a private Slurm (Debian's slurm-wlm and munge), but {answer}")
        patch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        yield
