import pytest

from reportgen.errors import DataError
from tests.data.tables import PLAIN, X, Y, ledger, lines


def with_cells(*cells, separator=";"):
    return f"x{separator}y\n" + lines(f'{{x}}{separator}"{{y}}"', y=cells)


@pytest.mark.parametrize(
    ("cell", "number"),
    {
        "1.234,5": 1234.5,
        "1,234.5": 1234.5,
        "1.234.567": 1234567,
        "1,234,567": 1234567,
        "12,34,567.5": 1234567.5,
        "1 234,5": 1234.5,
        "1\u202f234,5": 1234.5,
        "1'234.5": 1234.5,
        "0.076": 0.076,
        "0,076": 0.076,
        "1234.567": 1234.567,
        "3504.": 3504,
        ",5": 0.5,
        "+7": 7,
        "−7,5": -7.5,
        "1,5E-03": 0.0015,
        " 1.5e-3 ": 0.0015,
        "$1,200.50": 1200.5,
        "-$3": -3,
        "$-3": -3,
        "R$ 3,50": 3.5,
        "3,50 €": 3.5,
        "-3,50 EUR": -3.5,
        "12,5 kr.": 12.5,
        "58.1%": 58.1,
        "58,1 %": 58.1,
        "(4.5)": -4.5,
        "(4.5%)": -4.5,
        " $(4 533,75)": -4533.75,
        "1.234,50-": -1234.5,
        " $-   ": 0,
        " -   € ": 0,
        "-12,5 °C": -12.5,
        "1.200,5kg": 1200.5,
        "78115 b": 78115,
        "12.5 ep": 12.5,
        "12.5 (p)": 12.5,
        "12.5*": 12.5,
    }.items(),
)
def test_numbers_as_typed(csv, cell, number):
    assert csv(with_cells(cell, cell, cell)).dataset["y"].tolist() == [number] * 3


@pytest.mark.parametrize(
    "cell",
    [
        "1O",
        "inf",
        "-Infinity",
        "1e999",
        "<5",
        "5 k",
        "3 bn",
        "2 m",
        "1.2.3",
        "--5",
        "(5",
        "5-",
        "1 2",
        "3/4",
        "١٢",
    ],
)
def test_a_stray_is_refused_by_name(csv, cell):
    with pytest.raises(DataError, match=r"line 4: .* in column 'y' is not a .*missing:") as caught:
        csv(with_cells(*Y[:2], cell, *Y[3:]))
    assert f"'{cell}'" in str(caught.value)


@pytest.mark.parametrize("mark", ["", " ", "NA", "n/a", "NaN", "null", "#DIV/0!", ".", "..", ": c", "?", "-"])
def test_marks_for_missing(csv, mark):
    assert ledger(csv(with_cells(Y[0], mark, *Y[2:]))) == [("missing", (2,))]


def test_declared_codes_match_as_numbers_and_as_words(csv):
    table = csv(with_cells("1,5", "-99,0", "Refused", "-99", "2", "3"), {"missing": [-99, "refused"]})
    assert ledger(table) == [("missing", (2, 3, 4))]


def test_a_dash_is_zero_only_among_accounting_negatives(csv):
    content = with_cells("5", "-", "(3)", "4")
    table = csv(content)
    assert (table.dataset["y"].tolist(), table.reading.dashes_as_zero) == ([5, 0, -3, 4], ("y",))
    assert ledger(csv(content, {"missing": "-"})) == [("missing", (2,))]


def test_signs_give_the_unit_and_flags_are_reported(csv):
    table = csv("x;y\n" + lines("{x}%;€{y} p"))
    assert [table.dataset.columns[name].unit for name in "xy"] == ["%", "€"]
    assert table.reading.flags_removed == ("y",)


@pytest.mark.parametrize(
    "cells", [("58%", "61%", "0.6"), ("0.58", "0.61", "60%"), ("$5", "$6", "€7"), ("5", "6", "7 kg")]
)
def test_mixed_units_are_refused(csv, cells):
    with pytest.raises(DataError, match=r"line 4: .*Write them all alike"):
        csv(with_cells(*cells))


EITHER = ("4.230", "6.930", "5.990")


@pytest.mark.parametrize("separator", ";\t|")
def test_a_mark_with_no_clue_is_refused_until_the_spec_settles_it(csv, separator):
    content = with_cells(*EITHER, separator=separator)
    with pytest.raises(DataError, match=r"line 2: The mark in '4\.230'.*decimal:"):
        csv(content)
    assert [csv(content, {"decimal": mark}).dataset["y"][0] for mark in ".,"] == [4.23, 4230]


def test_the_separator_is_a_clue(csv):
    assert csv(with_cells(*EITHER, separator=",")).dataset["y"][0] == 4.23
    assert csv(with_cells("4,230", "6,930", separator=",")).dataset["y"][0] == 4230
    assert csv(with_cells("4,230", "6,930")).dataset["y"][0] == 4.23
    with pytest.raises(DataError, match="decimal:"):
        csv(with_cells("4,230", "980"))


@pytest.mark.parametrize(("clue", "number"), [("2,5", 4230), ("1.000.000", 4230), ("2.5", 4.23)])
def test_an_unused_column_is_a_clue(csv, clue, number):
    assert csv("x;y;z\n" + lines("{x};{y};" + clue, y=EITHER)).dataset["y"][0] == number


@pytest.mark.parametrize("no_clue", ["01.02.2024", "01.11", "v1.2", "1.2.3"])
def test_dates_and_codes_are_no_clue(csv, no_clue):
    with pytest.raises(DataError, match="decimal:"):
        csv("x;y;z\n" + lines("{x};{y};" + no_clue, y=EITHER))


def test_columns_may_differ_but_then_say_nothing_of_a_third(csv):
    content = "x;y;z\n" + lines("{x},5;{y};1.234")
    assert csv(content).dataset["x"].tolist() == [x + 0.5 for x in X]
    assert "z" not in csv(content).dataset.columns
    with pytest.raises(DataError, match="other columns disagree"):
        csv(content, predictors=["z"])


def test_one_cell_with_the_other_mark_is_refused(csv):
    with pytest.raises(DataError, match=r"line 3: '69,3'.*decimal mark is '\.'"):
        csv(PLAIN.replace(",", ";").replace("69.3", "69,3"))


def test_mostly_censored_numbers_do_not_become_a_category(csv):
    with pytest.raises(DataError, match=r"'<5'.*type: category"):
        csv("x,y\n" + lines("{x},{y}", x=["<5"] * 8 + X[:4]))


def test_a_stray_matters_only_where_it_would_be_used(csv):
    content = "x,y,z\n" + lines("{x},{y},{z}", y=["oops", *Y[1:]], z=[*X[:-1], "oops"])
    table = csv(content, rows={"exclude": {"row": 1, "why": "typo"}})
    assert (len(table.dataset), list(table.dataset.columns)) == (11, ["x", "y"])


def test_a_leading_apostrophe_only_guards_a_number(csv):
    table = csv("x,y\n'12,1\n'-3.5,2\n'40,4\n")
    assert table.dataset["x"].tolist() == [12, -3.5, 40]


def test_amounts_in_an_unknown_unit_do_not_become_categories(csv):
    text = "x,y\n" + "".join(f"{20 + i % 15} yrs,{i * i % 11}\n" for i in range(45))
    with pytest.raises(DataError, match=r"'20 yrs' in column 'x' is not a number.*type: category"):
        csv(text)
    assert len(csv(text, variables={"x": {"type": "category"}}).dataset.columns["x"].levels) == 15
