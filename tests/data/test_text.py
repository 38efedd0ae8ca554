import gzip
import subprocess
import sys

import pandas as pd
import pytest

from reportgen import limits
from reportgen.errors import DataError, SpecError
from tests.data.tables import NAMED, PLAIN, SHOPS, X, Y, assert_plain, labels, ledger, lines, read

BODY = lines("{x},{y}")
SAME_TABLE = {
    "semicolons": PLAIN.replace(",", ";").replace(".", ","),
    "pipes": PLAIN.replace(",", "|"),
    "markdown": "| x | y |\n|---|---|\n" + lines("| {x} | {y} |"),
    "psql": " x  |  y\n----+-----\n" + lines(" {x} | {y}") + "(12 rows)\n\n",
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": "  x     y\n" + lines("{x:>3}{y:>6}"),
    "spaces under a comment": "# x y\n" + lines("{x} {y}"),
    "commas under a comment": "# made by a script\n# x,y\n" + BODY,
    "spaces after commas": PLAIN.replace(",", ", "),
    "quotes after spaces": "shop, x, y\n" + lines('"{shop}, Ltd", "{x}", "{y}"'),
    "declared separator": "sep=;\n" + PLAIN.replace(",", ";"),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "CR CR LF": PLAIN.replace("\n", "\r\r\n"),
    "no last line end": PLAIN.strip(),
    "DOS end mark": PLAIN + "\x1a",
    "BOM": "\ufeff" + PLAIN,
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "gzip": gzip.compress(PLAIN.encode()),
    "title": "Sales, by shop\n" + PLAIN,
    "padded title": "Sales,\n,\n" + PLAIN,
    "title with an open quote": 'Pipes of 2" and more\n\n' + PLAIN,
    "facts above": "Report:,Sales\nYear:,2024\n\n" + PLAIN,
    "many comments": "# a, b\n" * 400 + PLAIN,
    "units row": "x,y\n(kg),(€)\n" + BODY,
    "years row": "shop,x,y\n,2017,2018\n" + lines("{shop},{x},{y}"),
    "years row with a name": "shop,x,y\nYear,2017,2017\n" + lines("{shop},{x},{y}"),
    "scales row": "x,y\n1000 t,2015=100\n" + BODY,
    "numbered columns": "x,y\n(1),(2)\n" + BODY,
    "a comment among the rows": PLAIN.replace("27,", "# checked, twice, by us\n27,"),
    "figures among the notes": NAMED + "\nCorrelation:,0.98,0.5\n",
    "Mac Roman": NAMED.replace("shop A", "caffè").encode("mac_roman"),
    "group row": ",Inputs,Outputs\n" + NAMED,
    "blank rows": "x,y\n" + lines("{x},{y}\n,\n   "),
    "blank columns": ",x,,y,\n" + lines(",{x},,{y},"),
    "trailing separators": "x,y\n" + lines("{x},{y},,"),
    "trailing separators in the header": "x,y,,\n" + BODY,
    "a remark in the margin": "x,y,,\n" + lines("{x},{y},,{r}", r=["check"] + [""] * 11),
    "omitted last cells": "x,y,remark\n" + lines("{x},{y}{r}", r=[",late"] + [""] * 11),
    "notes": PLAIN + "Source: accounts, 2024, page 3\n* provisional\n",
    "notes after a gap": NAMED + "\nLast updated,2024-03-01\n:,not available\n",
    "quoted note": PLAIN + '\n"Note: two\nlines, here",\n',
    "inch marks": "item,x,y\n" + lines('pipe {i}",{x},{y}'),
    "line breaks in cells": "x,y,remark\n" + lines('{x},{y},"one\ntwo, three"'),
    "R row names": '"x","y"\n' + lines('"{i}",{x},{y}'),
    "R row names and spaces": '"x" "y"\n' + lines('"{i}" {x} {y}'),
    "pandas index": ",x,y\n" + lines("{i},{x},{y}"),
    "names with spaces, aligned": "shop name     x     y\n"
    + lines("{s:<12}{x:>3}{y:>6}", s=["Rome", *SHOPS[1:]]),
    "a comment that names the last columns": "# Readings\n#          x     y std dev\n"
    + lines(" 2000 {i:>2} {x:>3}{y:>6}     1.5"),
    "a comment that is not flush": "#          x    y  std dev\n"
    + lines(" 2000 {i:>2} {x:>3}{y:>6}      1.5"),
    "a comment over wide numbers": "# x y\n" + lines("{x:>9}{y:>9}"),
    "a numbered column called #": "# x y\n" + lines("{i} {x} {y}"),
    "remarks after aligned rows": "  x     y\n"
    + lines("{x:>3}{y:>6}{r}", r=[""] * 9 + ["  Provisional"] * 3),
    "a comment after a row": "x y\n" + lines("{x} {y}{r}", r=[" # new gauge, 2 m up"] + [""] * 11),
    "a wordy last label": "year,x,y\n"
    + lines("{t},{x},{y}", t=[*range(2013, 2024), "2024 (first half only)"]),
    "a wordy summary": "n,x,y\n" + lines("{i},{x},{y}") + "Change on last year,2.5,3.1\n",
    "a last cell of many lines": "x,y,n\n"
    + lines("{x},{y},{n}", n=[*"abcdefghijk", '"' + "line 1, 2\n" * 500 + '"']),
    "a note that ends in a year": PLAIN + "Prices as of March 3, 2024\n",
    "metadata under the header": "year,x,y\nCode,AB,CD\nPreUnit,,\nUnit,kg,kg\n"
    + "Release,18-02-2024,18-02-2024\nNotes,,\n"
    + lines("{t},{x},{y}", t=range(2013, 2025)),
    "zero bytes": "x,n,y\n" + lines("{x}\0,\0,{y}") + "\0" * 50,
    "a huge cell": "x,y,n\n"
    + lines("{x},{y},{n}", n=["word " * 40_000, *"abcdefghij", '"' + "a, " * 150_000 + '"']),
    "printed frame": pd.DataFrame({"shop": SHOPS, "x": X, "y": Y}).to_string(),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_table_as_saved_is_the_clean_table(csv, content):
    table = csv(content)
    assert_plain(table)
    assert table.rows_read == 12
    assert table.sha256 == csv(PLAIN).sha256


REFUSED = {
    "too many cells": (PLAIN + "12,30,5\n15,36\n", "line 14: This row has 3 cells"),
    "too many behind trailing separators": (
        "x,y,\n" + lines("{x},{y},") + "12,30,5,\n",
        "line 14: .* 4 cells",
    ),
    "unquoted decimal commas": ("x,y\n" + lines("{i},{y}").replace(".", ","), "line 2: This row has 3 cells"),
    "a lost cell": ("x,y,z\n" + lines("{x},{y},{i}") + "5,7\n1,2,3\n", "line 14: This row has 2 cells"),
    "an open quote": (NAMED.replace("shop C", '"shop C'), "line 4: A quote opens"),
    "ditto marks": (NAMED.replace("shop C", '"').replace("shop D", '"'), "line 4: A quote opens"),
    "a second table": (PLAIN + "\n" + PLAIN, "line 15: The header is repeated"),
    "zero bytes inside a number": (PLAIN.replace("59.9", "5\x009.9"), "line 4: '5␀9.9'"),
    "a comment with too few names": (
        "# x y\n" + lines("{y} {x} {i}"),
        "line 1: This comment has fewer names",
    ),
    "a line of countless cells": ("x,y" + ",1" * 100_000, "more cells than the limit"),
    "UTF-16 with no mark": (PLAIN.encode("utf-16-le"), "name its encoding"),
    "nothing": ("", "empty"),
    "a header alone": ("x,y", "no rows"),
    "a web page": ("<!DOCTYPE html>\n<html>", "web page"),
    "a picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
    "half a gzip file": (gzip.compress(PLAIN.encode())[:-12], "cut short"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_file_and_the_cause(csv, content, message):
    with pytest.raises(DataError, match=rf"d\.csv.*{message}"):
        csv(content)


def test_the_reading_and_places_describe_the_file(csv):
    content = "Città\n\nx;y\nkg;€\n" + lines("{x};{y}\n").replace(".", ",") + "Fonte: Istat\n"
    table = csv(content.encode("cp1252"))
    reading = table.reading
    assert (reading.name, reading.encoding, reading.separator, reading.decimal) == (
        "d.csv",
        "cp1252",
        ";",
        ",",
    )
    assert (reading.header_line, reading.second_header, reading.note_lines) == (3, True, 1)
    assert [table.places.of(row) for row in (1, 2, 12)] == [5, 7, 27]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["€7", "è", "£", "°C", "µg", "Forlì", "±½", "“a”"])
def test_one_unusual_character_is_enough(csv, encoding, word):
    assert labels(csv(NAMED.replace("shop A", word).encode(encoding)), "shop")[0] == word


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "Тверь"]),
        ("koi8_r", ["да", "нет"]),
        ("cp866", ["Москва", "Тверь"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("cp932", ["京都府", "大阪府"]),
        ("cp932", ["アイス", "ケーキ"]),
        ("cp932", ["男", "女"]),
        ("euc_jp", ["京都", "大阪"]),
        ("iso2022_jp", ["京都", "大阪"]),
    ],
)
def test_another_script_is_refused_until_its_encoding_is_named(csv, encoding, words):
    content = ("g,x,y\n" + lines("{g},{x},{y}", g=words * 6)).encode(encoding)
    with pytest.raises(DataError, match="garbled") as caught:
        csv(content)
    assert caught.value.key == ("data", "encoding")
    assert labels(csv(content, {"encoding": encoding}), "g") == words * 6


@pytest.mark.parametrize(
    "word", ["€", "été", "créée", "Größe", "ação", "Hyvää", "«Été»", "Þórður", "España", "½°"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_western_words_are_not_taken_for_another_script(csv, word, encoding):
    assert word in csv(NAMED.replace("shop,", f"{word},").encode(encoding)).dataset.columns


def test_an_endless_line_is_refused(csv, small_blocks, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1 << 20)
    with pytest.raises(DataError, match="longer than the limit of 1 MiB"):
        csv(gzip.compress(PLAIN.encode() + b"1" * (2 << 20)))


@pytest.mark.parametrize("pattern", ["{shop},{y}", "{y},{shop}"])
@pytest.mark.parametrize(("cell", "line"), [("42.3", 2), ("76.4", 13)])
def test_a_stray_in_the_first_or_last_row_is_no_header_or_note(csv, pattern, cell, line):
    content = pattern.format(shop="x", y="y") + "\n" + lines(pattern).replace(cell, "oops")
    with pytest.raises(DataError, match=f"line {line}: 'oops'"):
        csv(content)


def test_a_file_with_no_header_is_told_so(csv):
    with pytest.raises(SpecError, match="add a row of column names"):
        csv(BODY)


def test_a_first_row_that_happens_to_count_is_data(csv):
    assert csv("x,y,z\n" + "".join(f"{i},{2 * i},{3 * i}\n" for i in range(1, 200))).rows_read == 199


def test_a_last_row_with_a_name_and_no_numbers_is_missing_not_a_note(csv):
    assert ledger(csv(NAMED + "shop M,,\n")) == [("missing", (13,))]


def test_an_empty_cell_in_aligned_text_keeps_its_column(csv):
    table = csv("  x     y   z\n" + lines("{x:>3}{y:>6}{i:>4}").replace("  59.9", " " * 6))
    assert ledger(table) == [("missing", (3,))]


def test_two_header_rows_tell_repeated_names_apart(csv):
    content = ",2023,,2024,\nshop,cost,sales,cost,sales\n" + lines("{shop},{x},1,2,{y}")
    table = csv(content, response="2024 sales", predictors=["2023 cost"])
    assert table.dataset["2024 sales"].tolist() == Y


def test_the_spec_settles_separator_header_and_encoding(csv):
    content = ("x:y\n1:2\nx:y:město\n" + lines("{x}:{y}:Plzeň")).encode("cp1250")
    table = csv(content, {"separator": ":", "header_row": 3, "encoding": "cp1250"})
    assert_plain(table)
    assert set(labels(table, "město")) == {"Plzeň"}


@pytest.mark.parametrize("option", [{"encoding": "rot13"}, {"separator": "::"}, {"header_row": 99}])
def test_an_impossible_option_points_at_its_key(csv, option):
    with pytest.raises(SpecError) as caught:
        csv(PLAIN, option)
    assert caught.value.key == ("data", *option)


def test_a_missing_file_offers_the_nearest(csv, tmp_path):
    csv(PLAIN)
    with pytest.raises(DataError, match=r"no file .*dd\.csv.*Did you mean 'd\.csv'"):
        read(tmp_path / "dd.csv")


def test_a_csv_is_read_without_other_formats_libraries(csv, tmp_path):
    csv(PLAIN)
    script = (
        "import sys, pathlib; from reportgen.spec.convert import to_spec; import reportgen.data.values;"
        "assert 'polars' not in sys.modules; from reportgen.data.load import load;"
        "load(to_spec({'data': 'd.csv', 'response': 'y', 'predictors': 'x'}), pathlib.Path(sys.argv[1]));"
        "heavy = {'pandas', 'pyarrow', 'sqlite3', 'psycopg', 'python_calamine', 'pyreadstat'};"
        "print(heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == "set()"
