"""What every check and every analysis must bring."""

import ast
import inspect
import re
from collections import Counter
from functools import cache
from importlib import import_module
from itertools import chain
from typing import get_args

import pytest

from reportgen.analyses.registry import ANALYSES
from reportgen.checks.engine.finding import Severity
from reportgen.checks.registry import CHECKS
from reportgen.document.explanations.analysis import presentation_of
from reportgen.document.explanations.finding import CautionExplanation, NoteExplanation, SeriousExplanation
from reportgen.language.catalogue import load_catalogue
from reportgen.spec.schema import FindingCode
from tests.report.scenarios import SCENARIOS, built
from tests.source import PACKAGE, nodes

TIERS = {"note": NoteExplanation, "caution": CautionExplanation, "serious": SeriousExplanation}


@cache
def findings():
    return [finding for name in SCENARIOS for finding in built(name).findings]


@cache
def texts_in(node):
    """Its constant operands or arguments, alone or in a tuple."""
    parts = (part.elts if isinstance(part, ast.Tuple) else [part] for part in ast.iter_child_nodes(node))
    return {part.value for part in chain(*parts) if isinstance(part, ast.Constant)}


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
    naming = {path for path, node in nodes(ast.ImportFrom) if f"checks.{code}" in node.module}
    naming |= {path for path, node in nodes(ast.Constant) if node.value == code}
    naming = [path for path in naming if path.parent.name != code]
    assert len(naming) <= 3, naming


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.name)
def test_an_analysis_has_a_section_a_key_and_a_scenario(analysis):
    presentation = presentation_of(analysis.name)
    assert not inspect.isabstract(presentation)
    assert f"section.{presentation.section}" in load_catalogue("en").messages
    assert built("plain").to_dict()[presentation.json_key] is None
    assert any(built(name).to_dict()[presentation.json_key] for name in SCENARIOS)


@pytest.mark.parametrize("name", [analysis.name for analysis in ANALYSES])
def test_only_the_registry_knows_an_analysis_outside_its_folder(name):
    package = f"reportgen.analyses.{name}."
    knowing = {path for path, node in nodes(ast.ImportFrom) if f"{node.module}.".startswith(package)}
    knowing |= {
        path
        for path, node in nodes(ast.Subscript, ast.Call, ast.Compare)
        if name in texts_in(node) and re.search(r"\.analyses\b|\.leader\b|told_by", ast.unparse(node))
    }
    folder = PACKAGE / "analyses" / name
    assert {path for path in knowing if not path.is_relative_to(folder)} == {PACKAGE / "analyses/registry.py"}


def test_once_a_model_is_fitted_its_scale_is_asked_and_not_its_familys_name():
    asking = {
        path.relative_to(PACKAGE).parts[0]
        for path, node in nodes(ast.Compare)
        if texts_in(node) & {"logistic", "count"} and "family" in ast.unparse(node)
    }
    assert asking <= {"spec", "data", "models", "run"}  # `init` writes a family into a spec


def test_no_two_classes_share_a_name():
    names = Counter(node.name for _, node in nodes(ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
