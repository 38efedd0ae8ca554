import shlex
import shutil
import subprocess
import sys

from ruamel.yaml import YAML

from tests.runs.support import ROOT, reportgen, results

EXAMPLE = ROOT / "examples" / "weekly"


def test_the_example_sees_the_change_that_its_simulation_makes(tmp_path):
    spec = shutil.copy(EXAMPLE / "spec.yaml", tmp_path)
    for weeks in (52, 54):
        subprocess.run(
            [sys.executable, EXAMPLE / "simulate.py", str(weeks), tmp_path / "sales.csv"], check=True
        )
        assert (tmp_path / "sales.csv").read_text().startswith((EXAMPLE / "sales.csv").read_text())
        reportgen("run", spec, "--format", "json", "--jobs", "1")
    statuses = {folder.name: results(folder)["changes"]["status"] for folder in (tmp_path / "out").glob("*/")}
    assert statuses == {"East": "steady", "North": "steady", "South": "changed", "West": "steady"}


def test_the_schedulers_run_the_examples_spec():
    github, gitlab = (YAML().load(EXAMPLE / name) for name in ("github-workflow.yml", "gitlab-ci.yml"))
    steps = [step.get("run", "") for step in github["jobs"]["report"]["steps"]] + gitlab["weekly-report"][
        "script"
    ]
    steps.append((EXAMPLE / "crontab").read_text().replace("/opt/reportgen/", "").rpartition("bin/")[2])
    calls = [shlex.split(step) for step in steps if step.startswith("reportgen ")]
    assert [ROOT / call[2] for call in calls] == 3 * [EXAMPLE / "spec.yaml"]
