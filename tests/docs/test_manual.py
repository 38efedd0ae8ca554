"""The manual is run as a reader would run it, from a copy of the examples."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from ruamel.yaml import YAML

import reportgen
from reportgen.spec.load import load_spec
from reportgen.spec.schema import FindingCode
from tests.docs import reference
from tests.report.scenarios import build

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These need a server, or are the set-up that CI itself runs.
NOT_RUN = re.compile(r"--scheduler|^dask |pip install|bootstrap\.py|benchmarks|\.ci/run")


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def code_words(name):
    return set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", (ROOT / name).read_text(encoding="utf-8")))))


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name
    )


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("out", "history"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    return tmp_path


@pages_with("sh")
def test_commands(page, checkout):
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    for line in (line for line in lines if not NOT_RUN.search(line)):
        done = subprocess.run(line, shell=True, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{line}\n{done.stderr}"


@pages_with("python")
def test_python(page, checkout):
    program = "\n".join(blocks(page, "python"))
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pages_with("yaml")
def test_specs(page, checkout):
    """A whole spec must build, with results whose keys are documented. A part of one must be valid."""
    for block in blocks(page, "yaml"):
        keys = YAML(typ="base").load(block)
        if "response" in keys or "questions" in keys:
            Path("spec.yaml").write_text(block, encoding="utf-8")
            for report in reportgen.build_all("spec.yaml"):
                assert report.headline
                assert undocumented(keys_of(report.to_dict())) == set()
        else:
            assert load_spec({"response": "y", "predictors": ["x"]} | keys)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8"))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {target for target, _ in links(PAGES[0])}


@pytest.mark.parametrize("page", sorted((ROOT / "docs/questions").iterdir()), ids=lambda page: page.name)
def test_each_question_opens_with_a_whole_spec(page):
    assert {"response", "questions"} & set(YAML(typ="base").load(blocks(page, "yaml")[0]))


def test_every_example_is_listed():
    assert {spec.parent.name for spec in ROOT.glob("examples/*/spec.yaml")} <= code_words(
        "examples/README.md"
    )


def test_every_finding_is_described():
    assert set(get_args(FindingCode)) <= code_words("docs/checks.md")


def test_the_changelog_opens_with_this_version():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert re.findall(r"^## (\d\S+)", changelog, re.MULTILINE)[0] == reportgen.__version__


def test_the_reference_follows_the_schema():
    assert reference.table() in (ROOT / "docs/spec.md").read_text(encoding="utf-8")


def test_the_template_shown_is_the_one_that_the_examples_build():
    example = (ROOT / "examples/branded/templates/report.html.j2").read_text(encoding="utf-8")
    assert blocks(ROOT / "docs/templates.md", "jinja") == [example]


def keys_of(value, path=""):
    """Every path in results.json, less those made of the user's own names."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    if not isinstance(value, dict) or path.endswith((".at", ".given", ".columns", "spec", ".versions")):
        return set()
    return {
        key for name, item in value.items() for key in (f"{path}.{name}", *keys_of(item, f"{path}.{name}"))
    }


def undocumented(keys):
    return {key.rpartition(".")[2] for key in keys} - code_words("docs/results.md")


def test_results_keep_their_released_keys_and_document_them_all():
    names = ("missed_slopes", "log_both", "peak", "retest", "gaps", "hidden_number", "unclear")
    keys = keys_of([build(name, gates={"min_rows": 5}).to_dict() for name in names])
    released = Path(__file__).with_name("results_v1_keys.txt").read_text(encoding="utf-8").split()
    assert set(released) <= keys
    assert undocumented(keys) == set()
