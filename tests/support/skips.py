"""With CI=true a skip is a failure, unless its reason is expected.

ESCBENCH_TEST_SKIPS adds further reasons, or parts of them, with bars between.
"""

import os

import pytest

EXPECTED = ["needs a CUDA device"]


def _checked(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        further = os.environ.get("ESCBENCH_TEST_SKIPS", "").split("|")
        if not any(each and each in reason for each in [*EXPECTED, *further]):
            report.outcome = "failed"
            report.longrepr = f"{reason}, which CI does not expect. See tests/support/skips.py."
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _checked((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _checked((yield))
