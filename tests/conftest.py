"""A browser; and keeping the tests independent of how they were started, and of how busy the machine is."""

import shutil
import signal

import pytest

from tests.runs.support import NO_PROGRESS_LINES


@pytest.fixture(autouse=True, scope="session")
def default_signals():
    # A shell ignores SIGINT in a background job, and every process that a test starts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT, signal.SIGTERM])


@pytest.fixture(autouse=True)
def no_progress_lines(monkeypatch):
    monkeypatch.setattr("reportgen.cli.progress._SECONDS_BETWEEN_LINES", NO_PROGRESS_LINES)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
