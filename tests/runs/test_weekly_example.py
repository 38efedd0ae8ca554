import os
import shlex
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.runs.support import ROOT, reportgen, results

EXAMPLE = ROOT / "examples" / "weekly"


def test_the_example_sees_the_change_that_its_simulation_makes(tmp_path):
    spec = shutil.copy(EXAMPLE / "spec.yaml", tmp_path)
    for weeks in (156, 158):
        subprocess.run(
            [sys.executable, EXAMPLE / "simulate.py", str(weeks), tmp_path / "sales.csv"], check=True
        )
        assert (tmp_path / "sales.csv").read_text().startswith((EXAMPLE / "sales.csv").read_text())
        reportgen("run", spec, "--format", "json", "--jobs", "1")
    statuses = {folder.name: results(folder)["changes"]["status"] for folder in (tmp_path / "out").glob("*/")}
    assert statuses == {"East": "steady", "North": "steady", "South": "changed", "West": "steady"}
    first = results(tmp_path / "out" / "South")["forecast"]["earlier"][0]
    assert (first["time"], first["actual"] > first["pi_high"]) == ("2026-01-05", True)


def test_the_schedulers_run_the_examples_spec():
    github, gitlab = (YAML().load(EXAMPLE / name) for name in ("github-workflow.yml", "gitlab-ci.yml"))
    steps = [step.get("run", "") for step in github["jobs"]["report"]["steps"]] + gitlab["weekly-report"][
        "script"
    ]
    steps.append((EXAMPLE / "crontab").read_text().replace("/opt/reportgen/", "").rpartition("bin/")[2])
    calls = [shlex.split(step) for step in steps if step.startswith("reportgen ")]
    assert [ROOT / call[2] for call in calls] == 3 * [EXAMPLE / "spec.yaml"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_gitlab_job_pushes_the_history_and_keeps_the_exit_code(tmp_path):
    def shell(script):
        variables = {"CI_REPOSITORY_URL": str(tmp_path / "remote"), "CI_COMMIT_BRANCH": "main"}
        env = variables | {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        return subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)

    shell(
        "git init --bare remote; git init clone; cd clone;"
        "git -c user.name=a -c user.email=a@example.invalid commit --allow-empty -m Start;"
        "git push ../remote HEAD:refs/heads/main; git checkout --detach"
    ).check_returncode()
    failed_gate = "reportgen() { at=examples/weekly/history/A; mkdir -p $at; touch $at/1.json; return 3; }"
    script = YAML().load(EXAMPLE / "gitlab-ci.yml")["weekly-report"]["script"]
    assert shell("\n".join(["cd clone", failed_gate, *script])).returncode == 3
    assert shell("git -C remote ls-tree -r --name-only main").stdout == "examples/weekly/history/A/1.json\n"
