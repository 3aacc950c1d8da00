import os

import pytest
from hypothesis import settings

from support import REAL_DATA
from support.skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test touches the user's folders. Tests share one feature cache."""
    for name in ("DATA", "HOME", "CACHE"):
        os.environ[f"ESCBENCH_{name}"] = str(tmp_path_factory.mktemp(name.lower()))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test starts with an empty store."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ESCBENCH_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def real_data():
    if not (REAL_DATA / "ESC-10").is_dir():
        pytest.skip("needs real audio: set ESCBENCH_TEST_DATA to a folder that holds ESC-10")
    return REAL_DATA
