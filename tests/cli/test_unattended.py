import os
import pty
import subprocess
import sys
import termios
import time

from reportgen.cli import progress
from reportgen.run import pipeline
from tests.runs.support import (
    START,
    contents,
    environment,
    finish,
    groups,
    out,
    project,
    reportgen,
    rows,
    start,
)

NO_NETWORK = """
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        raise SystemExit(f"The run tried {event}")
sys.addaudithook(refuse)
"""
EVERY_FORMAT = ["html", "pdf", "json", "md", "docx", "junit"]


def test_cron_gets_the_same_bytes_as_a_shell(tmp_path):
    keys = {
        "formats": EVERY_FORMAT,
        "history": "history",
        "variables": {"y": {"label": "città", "unit": "€"}},
    }
    in_shell, in_cron = (project(tmp_path / name, rows(40), **keys) for name in ("shell", "cron"))
    for spec in (in_shell, in_cron):
        reportgen("run", spec, "--format", "json", SOURCE_DATE_EPOCH=START - 86_400)
        rows(40).vstack(rows(5, seed=1)).write_csv(spec.with_name("data.csv"))
    # Not even root can make a folder in a home that is a file.
    (tmp_path / "home").touch()
    (tmp_path / "tmp").mkdir()
    bare = {
        "PATH": "/usr/bin:/bin",
        "LANG": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "TZ": "Asia/Tokyo",
    }
    bare |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "tmp"), "SOURCE_DATE_EPOCH": str(START)}
    bare |= {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("OPENBLAS_", "DYLD_", "LD_", "PYTHONPATH"))
    }
    cron = start("run", in_cron, prelude=NO_NETWORK, env=bare, cwd="/", stdin=subprocess.DEVNULL)
    assert reportgen("run", in_shell, SOURCE_DATE_EPOCH=START).returncode == 0
    done = finish(cron)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\\u20ac" in done.stdout
    ours, theirs = contents(in_shell.parent), contents(in_cron.parent)
    assert len(contents(out(in_cron))) == len(EVERY_FORMAT)
    assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == []
    assert not contents(tmp_path / "tmp")


def test_a_reader_that_goes_away_does_not_stop_the_run(tmp_path):
    spec = project(tmp_path, groups("North", "South"), each="region")
    reader, writer = os.pipe()
    os.close(reader)
    done = finish(start("run", spec, "--jobs", "1", stdout=writer))
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
    assert (out(spec) / "index.html").exists()


def test_a_terminal_gets_a_bar_for_a_long_single_run(tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    # The run stands still in its analysis until the test has seen the bar.
    prelude = (
        "from reportgen.results import analyse as p; j = p.judge; "
        "p.judge = lambda e: sys.stdin.read() or j(e)"
    )
    options = {"stderr": terminal, "stdin": subprocess.PIPE, "env": environment(PYTHONUTF8=1)}
    process = start("run", project(tmp_path, rows(30)), prelude=prelude, **options)
    os.close(terminal)
    seen = b""
    while b"Fitting and checking |" not in seen:
        seen += os.read(screen, 4096)
    done = finish(process)
    os.close(screen)
    assert done.returncode == 0
    assert b"\r" in seen
    assert "Fitting" not in done.stdout


def test_a_log_gets_plain_lines(tmp_path, monkeypatch):
    deliver = pipeline.deliver

    def deliver_once_told(*arguments):
        while "0 of 2 reports" not in sys.stderr.getvalue():
            time.sleep(0.01)
        return deliver(*arguments)

    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(pipeline, "deliver", deliver_once_told)
    done = reportgen("run", project(tmp_path, rows(30)), project(tmp_path, name="other"), "--jobs", "1")
    assert done.returncode == 0
    assert not set(done.stderr) & set("\r\x1b|")
