"""Errors and notices come in the spec's language."""

import ast
import pickle
import re
from pathlib import Path
from string import Formatter

import pytest

import reportgen
from reportgen import messages
from reportgen.cli import main
from reportgen.messages import LIBRARY_TEMPLATES, Message, read_twins
from tests.source import nodes

REFUSALS = {"InputError", "SpecError", "DataError", "ModelError", "MachineError", "Notice"}
SPEC = "data: d.csv\nresponse: y\npredictors: [x]\n"
ROWS = "".join(f"{i},{2 * i + i * i % 7},a\n" for i in range(30))


def calls(names):
    for path, node in nodes(ast.Call):
        if path.name != "messages.py" and getattr(node.func, "id", None) in names and node.args:
            yield f"{path}:{node.lineno}", node


def placeholders(template):
    return {(name, form) for _, name, form, _ in Formatter().parse(template) if name is not None}


def has_words(template):
    return any(re.search("[a-z]", text) for text, *_ in Formatter().parse(template))


def test_every_message_has_an_italian_twin_and_every_twin_a_message():
    templates = set(LIBRARY_TEMPLATES)
    for place, call in calls({"Message"}):
        assert isinstance(call.args[0], ast.Constant), f"{place}: the template must be plain text"
        template = call.args[0].value
        assert {name for name, _ in placeholders(template)} == {word.arg for word in call.keywords}, place
        templates.add(template)
    twins = read_twins("it")
    assert set(filter(has_words, templates)) == set(twins)
    assert [one for one, twin in twins.items() if not twin or placeholders(one) != placeholders(twin)] == []


def test_no_refusal_is_raised_with_bare_text():
    bare = (ast.Constant, ast.JoinedStr, ast.BinOp)
    assert [place for place, call in calls(REFUSALS) if isinstance(call.args[0], bare)] == []


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(spec, *options, rows=ROWS, command="check"):
        Path("d.csv").write_text(f"x,y,g\n{rows}")
        Path("s.yaml").write_text(spec)
        main([command, "s.yaml", *options])
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (SPEC + "titel: a\n", "s.yaml, riga 4: La specifica non prevede la chiave 'titel'. Forse si"),
        (SPEC + "title: a: b\n", "s.yaml, riga 4: Non è YAML valido: qui non è ammessa"),
        (SPEC + "data: e.csv\n", "La chiave 'data' compare già alla riga 1"),
        (SPEC + "gates: {min_rows: -1}\n", "Serve un numero intero >="),
        (SPEC.replace("[x]", "['{x} %s {0}']"), "Nei dati non c’è la colonna '{x} %s {0}'. Scegliere tra"),
        (SPEC.replace("[x]", "[log(x)]"), "log(x) richiede un valore maggiore di zero"),
        (SPEC.replace("d.csv", "e.csv"), "Il file 'e.csv' non esiste. Forse si intendeva 'd.csv'?"),
        (SPEC, "OK, si userebbero 30 righe su 30."),
    ],
)
def test_the_command_line_speaks_the_specs_language(run, spec, expected):
    assert expected in run(spec + "language: it\n")
    assert expected in run(spec + "language: en\n", "--language", "it")
    assert run(spec + "language: it\n", "--language", "en") == run(spec)


def test_a_bad_cell_is_placed_and_explained_in_italian(run):
    said = run(SPEC + "language: it\n", rows=ROWS + "3,boh,a\n")
    assert "d.csv, riga 32: 'boh' nella colonna 'y' non è un numero. Correggere la cella." in said


def test_an_index_gives_a_groups_cause_in_its_language(run):
    spec = SPEC + "each: g\nlanguage: it\n"
    said = run(spec, "--format", "html", "--jobs", "1", rows=ROWS + "1,2,b\n", command="run")
    assert "Troppo poche osservazioni" in said
    assert "Troppo poche osservazioni" in Path("out/s/index.html").read_text("utf-8")


def test_a_language_without_wording_for_errors_gets_english(run):
    assert "s.yaml, line 4: The spec has no key 'titel'." in run(SPEC + "titel: a\nlanguage: de\n")


def test_an_error_of_the_api_is_italian_redacted_and_survives_pickling():
    spec = {"response": "y", "predictors": ["x"], "language": "it", "postgresql://me:hunter2@db/x": "1"}
    with pytest.raises(reportgen.SpecError, match="La specifica non prevede") as caught:
        reportgen.build(spec)
    pickled = pickle.dumps(caught.value.message)
    assert "hunter2" not in f"{caught.value} {caught.value!r} {pickled}"
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.key) == (reportgen.SpecError, str(caught.value), caught.value.key)


def test_counts_are_grouped_as_the_language_does():
    message = Message("{limit:,} columns", limit=16384)
    assert (message, messages.translate(message, "it_CH")) == ("16,384 columns", "16.384 colonne")


def test_a_run_that_succeeds_reads_no_wording_for_errors(run):
    read_twins.cache_clear()
    assert "Verdict: " in run(SPEC + "language: it\n", "--format", "json", command="run")
    assert read_twins.cache_info().misses == 0
