"""In CI, a test that skips for a reason that is not listed fails."""

import os
import re
import subprocess
import sys

import pytest

from support import ROOT

TESTS = """
import pytest

def test_gpu(): pytest.skip("needs a CUDA device")

@pytest.mark.skip(reason="needs a banjo")
def test_banjo(): pass

@pytest.mark.xfail
def test_known_fault(): assert False
"""


@pytest.mark.parametrize(
    ("ci", "allowed", "summary"),
    [
        ("", "", "3 skipped, 1 xfailed"),
        ("true", "", "1 skipped, 1 xfailed, 2 errors"),
        ("true", "needs a banjo|could not import", "3 skipped, 1 xfailed"),
    ],
)
def test_only_listed_reasons_may_skip(tmp_path, ci, allowed, summary):
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest; pytest.importorskip('no_such_thing')")
    command = [sys.executable, "-m", "pytest", "-p", "support.skips"]
    done = subprocess.run(
        [*command, "--continue-on-collection-errors"],
        cwd=tmp_path,
        env=os.environ
        | {"CI": ci, "ESCBENCH_TEST_SKIPS": allowed, "PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
    )
    assert re.search(r"= (\d.*) in ", done.stdout.splitlines()[-1])[1] == summary
