"""What every check and every analysis must bring."""

import ast
import inspect
import re
from collections import Counter
from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import get_args

import pytest

import reportgen
from reportgen.analyses.registry import ANALYSES
from reportgen.checks.engine.finding import Severity
from reportgen.checks.registry import CHECKS
from reportgen.document.explanations.analysis import presentation_of
from reportgen.document.explanations.finding import CautionExplanation, NoteExplanation, SeriousExplanation
from reportgen.language.catalogue import load_catalogue
from reportgen.spec.schema import FindingCode
from tests.report.scenarios import SCENARIOS, build

PACKAGE = Path(reportgen.__file__).parent
TIERS = {"note": NoteExplanation, "caution": CautionExplanation, "serious": SeriousExplanation}


@cache
def modules():
    return {
        path: list(ast.walk(ast.parse(path.read_text(encoding="utf-8")))) for path in PACKAGE.rglob("*.py")
    }


@cache
def findings():
    return [finding for name in SCENARIOS for finding in build(name).findings]


def test_every_folder_is_registered():
    def folders(package, module):
        return {path.parent.name for path in (PACKAGE / package).glob(f"*/{module}.py")}

    assert (
        folders("checks", "detect")
        == folders("checks", "explain")
        == set(CHECKS)
        == set(get_args(FindingCode))
    )
    assert folders("analyses", "compute") == {analysis.name for analysis in ANALYSES}


@pytest.mark.parametrize("code", CHECKS)
def test_a_check_can_explain_the_worst_that_it_finds(code):
    check, explanation = CHECKS[code], import_module(f"reportgen.checks.{code}.explain").EXPLANATION
    assert issubclass(explanation, TIERS[check.worst]) and not inspect.isabstract(explanation)
    keys = {f"finding.{code}.name", *(f"threshold.{name}" for name in check.thresholds)}
    assert keys <= load_catalogue("en").messages.keys()


@pytest.mark.parametrize("code", CHECKS)
def test_some_scenario_reaches_the_check_and_none_passes_its_worst(code):
    ranks = [get_args(Severity).index(finding.severity) for finding in findings() if finding.code == code]
    assert ranks and max(ranks) <= get_args(Severity).index(CHECKS[code].worst)


@pytest.mark.parametrize("code", CHECKS)
def test_at_most_three_modules_outside_a_checks_folder_name_it(code):
    def names_it(node):
        imports = isinstance(node, ast.ImportFrom) and f"checks.{code}" in node.module
        return imports or (isinstance(node, ast.Constant) and node.value == code)

    naming = [
        path for path, nodes in modules().items() if path.parent.name != code and any(map(names_it, nodes))
    ]
    assert len(naming) <= 3, naming


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.name)
def test_an_analysis_has_a_section_and_a_key(analysis):
    presentation = presentation_of(analysis.name)
    assert not inspect.isabstract(presentation)
    assert f"section.{presentation.section}" in load_catalogue("en").messages
    assert build("plain").to_dict()[presentation.json_key] is None


@pytest.mark.parametrize("name", [analysis.name for analysis in ANALYSES])
def test_only_the_registry_knows_an_analysis_outside_its_folder(name):
    def reaches_it(node):
        if isinstance(node, ast.ImportFrom):
            return f"{node.module}.".startswith(f"reportgen.analyses.{name}.")
        if isinstance(node, ast.Subscript | ast.Call | ast.Compare) and has_text(node, name):
            return bool(re.search(r"\.analyses\b|\.leader\b|told_by", ast.unparse(node)))
        return False

    outside = (path for path in modules() if not path.is_relative_to(PACKAGE / "analyses" / name))
    assert [path for path in outside if any(map(reaches_it, modules()[path]))] == [
        PACKAGE / "analyses/registry.py"
    ]


def has_text(node, *texts):
    parts = (part.elts if isinstance(part, ast.Tuple) else [part] for part in ast.iter_child_nodes(node))
    return any(isinstance(part, ast.Constant) and part.value in texts for part in chain(*parts))


def test_once_a_model_is_fitted_its_scale_is_asked_and_not_its_familys_name():
    def names_a_family(node):
        is_test = isinstance(node, ast.Compare) and has_text(node, "logistic", "count")
        return is_test and "family" in ast.unparse(node)

    later = (
        path for path in modules() if path.relative_to(PACKAGE).parts[0] not in ("spec", "data", "models")
    )
    assert [path for path in later if any(map(names_a_family, modules()[path]))] == []


def test_no_two_classes_share_a_name():
    names = Counter(n.name for nodes in modules().values() for n in nodes if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
