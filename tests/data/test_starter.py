import pytest

import reportgen
from reportgen.run.starter import starter_spec
from reportgen.spec.load import load_spec
from tests.data.tables import NAMED, X, lines


@pytest.fixture
def start(tmp_path):
    def write(content, response=None, predictors=()):
        data, folder = tmp_path / "my: data #1.csv", tmp_path / "specs"
        data.write_text(content, encoding="utf-8")
        folder.mkdir(exist_ok=True)
        (folder / "spec.yaml").write_text(starter_spec(data, response, predictors, folder), encoding="utf-8")
        return folder / "spec.yaml"

    return write


def terms(path):
    return [entry["term"] for entry in reportgen.build(path).to_dict()["model"]["coefficients"]][1:]


def test_it_chooses_columns_that_can_be_fitted_and_names_no_rows(start):
    rows = lines("{i};{shop};1;{x};{twice};2024-03-{i:02};{y}", twice=[2 * x for x in X]).replace(".", ",")
    path = start("Sales\n\nid;shop;floor;x;twice x;day;y\n" + rows)
    spec, _ = load_spec(path)
    assert (spec.response, terms(path), spec.rows.label) == ("y", ["x"], None)
    assert '#   label: "shop"' in path.read_text()
    assert '# time: "day"' in path.read_text()


def test_every_commented_key_works_once_uncommented(start):
    path = start("shop,day,x,y\n" + lines("{shop},2024-03-{i:02},{x},{y}"))
    kept = [line for line in path.read_text().splitlines() if not line.startswith(("# Remove", "# Other"))]
    path.write_text("\n".join(line.removeprefix("# ") for line in kept))
    spec, _ = load_spec(path)
    assert (spec.time, spec.rows.label, terms(path)) == ("day", "shop", ["x"])


@pytest.mark.parametrize("name", ["a: b #c", "yes", "[x]", "back\\slash", "it's *", "è\x7f😀", "log(z)"])
def test_any_name_is_safely_quoted(start, name):
    assert terms(start(NAMED.replace("x,y", f"{name},y"))) == [name]


def test_the_users_choices_stand(start):
    spec, _ = load_spec(start(NAMED, "log(x)", ["poly(y, 2)"]))
    assert (spec.response, spec.predictors) == ("log(x)", ("poly(y, 2)",))


def test_an_ambiguous_file_gets_a_spec_that_says_what_to_settle(start):
    path = start("x;y\n" + lines("{x};{i}.250"))
    assert "To settle" in path.read_text()
    with pytest.raises(reportgen.DataError, match="decimal:"):
        reportgen.build(path)


@pytest.mark.parametrize(
    ("content", "response", "message"),
    [
        ("a,b\np,q\nr,s\n", None, "column of numbers"),
        (NAMED, "shop", "holds text"),
        (NAMED, "shopp", "Did you mean"),
    ],
)
def test_refusals(start, content, response, message):
    with pytest.raises(reportgen.InputError, match=message):
        start(content, response)
