import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial

import dask
import distributed
import psutil
import pytest

from reportgen.errors import MachineError
from reportgen.run.batch.executors import local_workers
from reportgen.run.workers import dask_cluster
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

NAMES = [f"g{i:02}" for i in range(30)]
# However fast the batch is and however slow the test, the run is still under way when the test acts.
PAUSE_AFTER_FIRST_REPORT = """
from reportgen.run import pipeline
deliver = pipeline.deliver
def pausing(product, folder, history):
    if folder.path.name == "g01":
        sys.stdin.read()
    return deliver(product, folder, history)
pipeline.deliver = pausing
"""


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    """A spec with wording of its own and a broken group, and what one process makes of it."""
    folder = tmp_path_factory.mktemp("batch")
    (folder / "mine" / "locales" / "en").mkdir(parents=True)
    (folder / "mine" / "locales" / "en" / "mine.po").write_text('msgid "verdict.usable"\nmsgstr "Splendid"\n')
    keys = {"each": "region", "formats": ["json", "md"], "output": {"templates": "mine"}}
    spec = project(folder, groups(*NAMES).vstack(rows(1, region="tiny")), **keys)
    assert reportgen("run", spec, "--jobs", "1", SOURCE_DATE_EPOCH=START).returncode == 2
    expected = contents(out(spec))
    assert b"Splendid" in expected["g00/report.md"]
    return spec, expected


def begin(spec, folder, *options, **popen):
    """Start the batch, which pauses after one report until `finish`. Its paths are relative to the spec."""
    env = environment(SOURCE_DATE_EPOCH=START)
    popen |= {"prelude": PAUSE_AFTER_FIRST_REPORT, "stdin": subprocess.PIPE}
    process = start("run", spec.name, "--out", folder, *options, cwd=spec.parent, env=env, **popen)
    assert process.stdout.readline().startswith("g00: ")
    return process


def workers_of(process):
    return [child for child in psutil.Process(process.pid).children() if "spawn_main" in str(child.cmdline())]


def ends(process):
    """An orphan stays a zombie where nothing reaps it, as in some containers."""
    with suppress(psutil.NoSuchProcess):
        for _ in range(3000):
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.1)
        return False
    return True


def test_a_worker_draws_the_indexs_picture(tmp_path):
    spec = project(tmp_path, groups("a", "b", "c"), each="region", formats=["html"])
    assert reportgen("run", spec, "--jobs", "2").returncode == 0
    assert "<svg" in (out(spec) / "index.html").read_text(encoding="utf-8")


def test_local_workers_write_the_same_files_though_one_is_killed(batch, tmp_path):
    spec, expected = batch
    process = begin(spec, tmp_path, "--jobs", "2")
    first, _ = workers_of(process)
    first.kill()
    done = finish(process)
    assert done.returncode == 2, done.stderr
    assert contents(tmp_path) == expected


def test_work_that_always_kills_its_worker_fails_alone():
    with local_workers(1) as workers:
        deadly, harmless = workers.send(partial(os._exit, 1)), workers.send(partial(abs, -3))
        with pytest.raises(MachineError, match="died twice"):
            deadly()
        assert harmless() == 3


def test_a_worker_that_dies_in_the_middle_of_its_answer_is_not_waited_for():
    half_an_answer = (
        "import gc, os, multiprocessing.connection as c\n"
        "(pipe,) = [o for o in gc.get_objects() if isinstance(o, c.Connection)]\n"
        "os.write(pipe.fileno(), (10**6).to_bytes(4, 'big') + b'cut short')\n"
        "os._exit(1)"
    )
    with local_workers(2) as workers, pytest.raises(MachineError, match="died twice"):
        workers.send(partial(exec, half_an_answer, {}))()


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_worker_outlives_the_run(number, code, batch, tmp_path):
    process = begin(batch[0], tmp_path, "--jobs", "2", start_new_session=True)
    workers = workers_of(process)
    # Ctrl-C goes to the whole group.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    done = finish(process)  # it returns once every process has let go of the pipes
    assert (done.returncode, len(workers)) == (code, 2)
    assert "Traceback" not in done.stderr
    assert all(map(ends, workers))


@contextmanager
def dask_process(role, folder, *options):
    command = [sys.executable, "-m", "dask", role, "--scheduler-file", "scheduler.json", *options]
    command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(
        command, cwd=folder, env=environment(TMPDIR=folder), stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def client(tmp_path):
    """Of a scheduler that runs as a process of its own."""
    with (
        dask_process("scheduler", tmp_path, "--port", "0"),
        distributed.Client(
            scheduler_file=tmp_path / "scheduler.json", set_as_default=False, timeout=300
        ) as client,
    ):
        yield client


def test_dask_workers_write_the_same_files_though_one_is_killed(batch, client, tmp_path):
    spec, expected = batch
    worker = partial(dask_process, "worker", tmp_path, "--nthreads", "2", "--no-nanny")
    with worker() as doomed, worker():
        client.wait_for_workers(2, timeout=300)
        process = begin(spec, tmp_path / "out", "--scheduler", client.scheduler.address)
        doomed.kill()
        assert not (tmp_path / "out" / "index.html").exists()
        done = finish(process)
    assert done.returncode == 2, done.stderr
    assert done.stderr.count("error: ") == 1
    assert contents(tmp_path / "out") == expected


def test_a_scheduler_with_no_workers_is_named(batch, client, monkeypatch):
    monkeypatch.setattr(dask_cluster, "_SECONDS_TO_WAIT_FOR_WORKERS", 0.1)
    done = reportgen("run", batch[0], "--scheduler", client.scheduler.address)
    assert done.returncode == 1
    assert "has no workers" in done.stderr


def test_a_scheduler_that_does_not_answer_is_named(batch):
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        done = reportgen("run", batch[0], "--scheduler", address)
    assert done.returncode == 1
    assert f"No Dask scheduler answers at '{address}'" in done.stderr
