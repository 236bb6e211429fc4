"""Settings for every test."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import weaklabel

pytest_plugins = [
    f"fixtures.{name}"
    for name in ("comparisons", "files", "packages", "searches", "simulated", "world")
]

# The same examples on every run, and no verdict that depends on the machine's speed.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure():
    if "TOX_ENV_NAME" in os.environ and not Path(weaklabel.__file__).is_relative_to(sys.prefix):
        raise pytest.UsageError(f"tox must test the built wheel, not {weaklabel.__file__}")


def _forbid_skipping(report):
    """CI installs every optional tool, so there a skip means that something is broken."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI may not skip: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _forbid_skipping((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skipping((yield))


@pytest.fixture(scope="session")
def checkout():
    """The root of the repository."""
    return Path(__file__).parents[1]
