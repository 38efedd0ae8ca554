import pytest

from reportgen.data.values import parse_value
from reportgen.errors import DataError, SpecError
from tests.data.tables import labels, ledger, lines


@pytest.fixture
def grouped(csv):
    def load(*cells, **variable):
        content = "g;x;y\n" + lines("{g};{x};{y}", g=cells)
        return csv(content, predictors=["x", "g"], variables={"g": variable})

    return load


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["North", " north", "North", "NORTH ", "New  York", "new york", "new york"], ["new york", "North"]),
        (["10 mg", "10 mg", "10mg", "Rome", "Rome", "Rome.", "ｒｏｍｅ"], ["10 mg", "Rome"]),
        (["aa", "AA", "Aa"], ["AA", "Aa", "aa"]),
        (["AB", "Ab", "aB", "ab"], ["AB", "Ab", "aB", "ab"]),
        (["R", "r"], ["R", "r"]),
        (["Yes", "yes", "YES", "Yes", "No", "NO", "No"], ["No", "Yes"]),
        (["M", "F", "m", "M", "F", "f", "Other"], ["F", "M", "Other"]),
        (["UK", "uk", "UK", "USA", "Usa", "USA", "Italy"], ["Italy", "UK", "USA"]),
        (["caf\u00e9 A", "cafe\u0301 A", "Zoo"], ["café A", "Zoo"]),
        (["None", "High", "NA", "", "#N/A"], ["High", "None"]),
        (["EU", "NA", "APAC"], ["APAC", "EU", "NA"]),
        (["M", "F", "NA"], ["F", "M"]),
        (["+", "-"], ["+", "-"]),
        (["0", "low", "high", "low"], ["0", "high", "low"]),
    ],
)
def test_levels(grouped, cells, levels):
    assert list(grouped(*cells).dataset.columns["g"].levels) == levels


def test_merging_is_reported(grouped):
    assert grouped("North", "north", "South").reading.levels_merged == ("g",)
    assert grouped("North", "North", "South").reading.levels_merged == ()


def test_na_is_missing_where_the_numbers_use_it_too(csv):
    table = csv("g,x,y\nMI,1,2\nNA,2,3\nRM,NA,4\nRM,4,4\n", predictors=["g", "x"])
    assert ledger(table) == [("missing", (2, 3))]


def test_numbers_as_categories_sort_by_size(grouped):
    table = grouped("10", "4.0", "4", "-1", "2.5", type="category", reference="4.0")
    column = table.dataset.columns["g"]
    assert (column.levels, column.reference) == (("-1", "2.5", "4", "10"), 2)
    assert labels(table, "g") == ["10", "4", "4", "-1", "2.5"]


def test_a_level_is_found_as_the_spec_spells_it(grouped):
    column = grouped("North", "AA", "aa", "Yes").dataset.columns["g"]
    assert [column.levels[parse_value(column, text, ())] for text in (" north", "aa", "yes")] == [
        "North",
        "aa",
        "Yes",
    ]


def test_an_unknown_reference_offers_the_nearest(grouped):
    with pytest.raises(SpecError, match="Did you mean 'North'") as caught:
        grouped("North", "South", reference="Nort")
    assert caught.value.key == ("variables", "g", "reference")


def test_a_reference_must_be_among_the_rows_used(csv):
    with pytest.raises(SpecError, match="cannot be the reference"):
        csv("g,y\na,\nb,1\nc,2\n", predictors=["g"], variables={"g": {"reference": "a"}})


def test_labels_and_clusters_are_categories_and_only_a_cluster_is_required(csv):
    table = csv("id,site,x,y\n7,1,1,2\n,2,2,3\n9,,3,5\n", rows={"label": "id"}, model={"cluster": "site"})
    assert (labels(table, "id"), labels(table, "site")) == (["7", None], ["1", "2"])


@pytest.mark.parametrize(
    ("keys", "key"), [({"response": "g"}, "response"), ({"predictors": "log(g)"}, "predictors")]
)
def test_text_where_numbers_are_needed(csv, keys, key):
    with pytest.raises(DataError, match=r"'g'.*holds text such as 'won'") as caught:
        csv("g,x,y\nwon,1,2\nlost,2,3\ndrew,3,1\nwon,4,4\n", **keys)
    assert caught.value.key == (key,)
