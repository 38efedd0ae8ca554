"""Several questions, bound to one reading."""

import pytest

from reportgen.data import load as entry_points
from reportgen.data.load import load, load_questions
from reportgen.errors import DataError, SpecError
from tests.data.tables import X, ledger, lines, spec_of

Z = ["", *(f"{x % 7}.5" for x in X[1:])]
TABLE = "shop,t,x,y,z,w\n" + lines(
    "{shop},{t},{x},{y},{z},{w}", z=Z, t=range(12, 0, -1), w=[*range(11), "?!"]
)
ROWS = {"exclude": [{"row": 3, "why": "closed"}]}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.csv").write_text(TABLE)
    return tmp_path / "a.csv"


def test_two_questions_share_a_reading_and_get_what_each_would_alone(path, monkeypatch):
    specs = [spec_of(response="z", predictors=["log(y)"], time="t", rows=ROWS), spec_of(rows=ROWS)]
    alone = [load(spec, path.parent, path) for spec in specs]
    opened, open_source = [], entry_points.open_source
    monkeypatch.setattr(entry_points, "open_source", lambda *given: opened.append(1) or open_source(*given))
    first, second = (bind() for bind in load_questions(specs, path.parent, path))
    assert len(opened) == 1
    assert ledger(first) == [("excluded", (3,)), ("missing", (1,))]
    assert ledger(second) == [("excluded", (3,))]
    assert first.dataset["x"].tolist() == [*X[:2:-1], X[1]]
    assert second.dataset["x"].tolist() == [*X[:2], *X[3:]]
    for table, own in zip((first, second), alone, strict=True):
        assert (table.sha256, table.reading, table.dropped) == (own.sha256, own.reading, own.dropped)
        assert table.dataset.columns == own.dataset.columns


def test_a_flaw_stops_only_the_question_that_needs_its_column(path):
    assert (
        "w"
        not in load_questions([spec_of(), spec_of(predictors=["w"])], path.parent, path)[0]().dataset.columns
    )
    with pytest.raises(DataError, match="line 13"):
        load_questions([spec_of(), spec_of(predictors=["w"])], path.parent, path)[1]()


def test_each_question_keeps_its_own_rows(path):
    specs = [spec_of(), spec_of(rows=ROWS), spec_of(rows={"keep": {"t": {"from": 4}}})]
    assert [len(bind().dataset) for bind in load_questions(specs, path.parent, path)] == [12, 11, 9]


def test_questions_that_take_a_column_in_two_ways_cannot_share_a_reading(path):
    with pytest.raises(SpecError, match="takes 'x' as a category"):
        load_questions([spec_of(), spec_of(variables={"x": {"type": "category"}})], path.parent, path)
