import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from reportgen.output.files import writing as files
from tests.runs.support import (
    START,
    contents,
    environment,
    finish,
    out,
    project,
    reportgen,
    results,
    rows,
    start,
)

MOMENTS = 36


@pytest.fixture(scope="module")
def states(tmp_path_factory):
    """A project with new data waiting, and its files before and after the run that reads it."""
    folder = tmp_path_factory.mktemp("states").resolve()
    keys = {"formats": ["json", "md", "junit"], "history": "history"}
    reportgen("run", project(folder / "before", rows(40), **keys), SOURCE_DATE_EPOCH=START - 86_400)
    rows(40).vstack(rows(5, seed=1)).write_csv(folder / "before" / "data.csv")
    shutil.copytree(folder / "before", folder / "after")
    reportgen("run", folder / "after" / "spec.yaml", SOURCE_DATE_EPOCH=START)
    return folder / "before", contents(folder / "before"), contents(folder / "after")


def signalled(template, tmp_path, number):
    specs = [shutil.copytree(template, tmp_path.resolve() / f"run{i}") / "spec.yaml" for i in range(MOMENTS)]
    command = [sys.executable, Path(__file__).with_name("killer.py"), str(int(number)), *specs]
    env = environment(SOURCE_DATE_EPOCH=START, OPENBLAS_NUM_THREADS=1)
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True, timeout=300)
    assert "Traceback" not in done.stderr
    return list(zip(specs, map(int, done.stdout.split()), strict=True))


def test_a_run_killed_at_any_moment_leaves_every_file_whole(states, tmp_path):
    template, before, after = states
    runs = signalled(template, tmp_path, signal.SIGKILL)
    assert sum(code == -signal.SIGKILL for _, code in runs) >= 20
    assert runs[-1][1] == 0  # so the moments span all of the writing
    for spec, _ in runs:
        left = {name: content for name, content in contents(spec.parent).items() if "/." not in name}
        assert left.keys() >= before.keys()
        assert all(content in (before.get(name), after[name]) for name, content in left.items())
        assert reportgen("run", spec).stderr == ""
        assert not [name for name in contents(spec.parent) if "/." in name]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_all_old_or_all_new_and_no_temporary_file(number, states, tmp_path):
    template, before, after = states
    runs = [spec for spec, code in signalled(template, tmp_path, number) if code == 128 + number]
    left = [contents(spec.parent) for spec in runs]
    assert len(runs) >= 20
    assert all(state in (before, after) for state in left)
    assert before in left and after in left


@pytest.mark.parametrize("files_that_fit", range(4))
def test_a_full_disk_leaves_the_report_and_history_as_they_were(
    files_that_fit, states, tmp_path, monkeypatch
):
    template, before, _ = states
    room = list(range(files_that_fit))

    def fsync(_):
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    done = reportgen("run", shutil.copytree(template, tmp_path / "run") / "spec.yaml")
    assert done.returncode == 1
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr
    assert contents(tmp_path / "run") == before


def test_a_write_that_the_system_cuts_short_leaves_them_too(states, tmp_path):
    template, before, _ = states
    limit = "import resource as r; sys.dont_write_bytecode = True; r.setrlimit(r.RLIMIT_FSIZE, (999, 999))"
    done = finish(start("run", shutil.copytree(template, tmp_path / "run") / "spec.yaml", prelude=limit))
    assert done.returncode == 1
    assert "Cannot write" in done.stderr
    after = contents(tmp_path / "run")
    assert [name for name in before | after if before.get(name) != after.get(name)] == ["out/spec/junit.xml"]


def test_runs_at_once_leave_one_runs_report_and_every_runs_history(tmp_path):
    spec = project(tmp_path, formats=["json", "md"], history="history")
    # Each loads its libraries, and then waits for the others.
    gate = "import reportgen.run.batch.run; print(flush=True); sys.stdin.read(1)"
    processes = []
    for count in (41, 42, 43):
        rows(count).write_csv(data := tmp_path / f"{count}.csv")
        options = {"env": environment(SOURCE_DATE_EPOCH=START), "stdin": subprocess.PIPE}
        processes.append(start("run", spec, "--data", data, prelude=gate, **options))
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    assert [finish(process).returncode for process in processes] == [0, 0, 0]
    assert results(out(spec))["data"]["sha256"] in (out(spec) / "report.md").read_text("utf-8")
    assert sorted(name[:6] for name in contents(tmp_path / "history")) == ["000001", "000002", "000003"]


def test_a_run_waits_for_a_folder_that_another_holds(tmp_path):
    spec = project(tmp_path, rows(30))
    tell = "sys.addaudithook(lambda event, _: event == 'fcntl.flock' and print('waiting', flush=True))"
    with files.locking_folders([out(spec)]):
        (unfinished := out(spec) / ".reportgen-part-ours").touch()
        process = start("run", spec, prelude=tell)
        assert process.stdout.readline() == "waiting\n"
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        assert list(out(spec).iterdir()) == [unfinished]
    assert finish(process).returncode == 0
    assert list(contents(out(spec))) == ["results.json"]


def test_a_private_report_stays_private_and_other_files_stay(tmp_path):
    reportgen("run", spec := project(tmp_path, rows(30)))
    (out(spec) / "results.json").chmod(0o600)
    (out(spec) / "notes.txt").write_text("mine")
    reportgen("run", project(tmp_path, rows(31)))
    assert results(out(spec))["data"]["rows_used"] == 31
    assert (out(spec) / "results.json").stat().st_mode & 0o777 == 0o600
    assert (out(spec) / "notes.txt").read_text() == "mine"


def test_a_folder_in_a_files_place_stops_the_run_before_anything_is_replaced(tmp_path):
    reportgen("run", spec := project(tmp_path, rows(30)))
    (out(spec) / "report.md").mkdir()
    done = reportgen("run", project(tmp_path, rows(31), formats=["json", "md"]))
    assert done.returncode == 2
    assert results(out(spec))["data"]["rows_used"] == 30
