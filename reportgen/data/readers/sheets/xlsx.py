"""The facts about a sheet of an xlsx file."""

import posixpath
import re
import zipfile
from xml.etree import ElementTree

import polars as pl

from reportgen.data.readers.sheets.facts import SheetFacts, Sign, sign_of, stretches

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_ROOT = re.compile(rb"<(\w+:)?worksheet\b")
_XML, _ROW, _COLUMN = pl.col("xml"), pl.col("row"), pl.col("column")


def facts_of(archive: zipfile.ZipFile, sheet: str) -> SheetFacts:
    links = {entry["name"]: entry["id"] for entry in _find(archive, "xl/workbook.xml", "{*}sheets/*")}
    targets = {link["Id"]: link["Target"] for link in _find(archive, "xl/_rels/workbook.xml.rels", "*")}
    with archive.open(_member(archive, posixpath.join("/xl", targets[links[sheet]]))) as file:
        root = _ROOT.search(file.read(4096))
        prefix = (root and root[1]) or b""
        scan = _Scan(prefix.decode(), _signs_by_style(archive))
        file.seek(0)
        for xml in stretches(file, b"</%brow>" % prefix):
            scan.add(xml.decode(errors="replace"))
    # A program that cannot calculate stores 0 for each formula, and asks Excel to do it on opening.
    settings = _find(archive, "xl/workbook.xml", "{*}calcPr")
    return scan.finish(any(entry.get("fullCalcOnLoad") in ("1", "true") for entry in settings))


class _Scan:
    def __init__(self, prefix: str, signs: dict[str, Sign]) -> None:
        self._facts, self._prefix, self._signs = SheetFacts(), prefix, signs
        self._last_row = -1
        self._formulas: list[pl.DataFrame] = []

    def add(self, xml: str) -> None:
        facts, prefix = self._facts, self._prefix
        rows = self._rows(xml)
        if rows.is_empty():
            return
        self._last_row = rows["row"][-1]
        facts.hidden_rows.update(rows.filter(_XML.str.contains(_attribute("hidden", "1|true")))["row"])
        cells = _cells(rows, prefix)
        filled = cells.filter(_XML.str.contains(rf"</{prefix}v>|<{prefix}is>|<{prefix}f[\s>/]"))
        if filled.is_empty():
            return
        facts.filled += len(filled)
        ends = _placed(filled.filter(_ROW.ne_missing(_ROW.shift(-1))))
        facts.reach(*ends.select(_ROW.max(), _COLUMN.max()).row(0))
        for sign in set(self._signs.values()):
            styles = "|".join(style for style in self._signs if self._signs[style] == sign)
            shown = _placed(filled.filter(_XML.str.contains(_attribute("s", styles))))
            for column, places in shown.group_by("column").agg("row").rows():
                facts.signs[column][sign] += places
        if f"<{prefix}f" in xml:
            formulas = _placed(filled.filter(_XML.str.contains(rf"<{prefix}f[\s>/]")))
            self._formulas.append(
                formulas.select(
                    "row",
                    "column",
                    is_zero=_XML.str.contains(f">0</{prefix}v>", literal=True),
                    is_stored=_XML.str.contains(rf"[^>]</{prefix}v>|<{prefix}is>|{_attribute('t', 'str')}"),
                )
            )

    def finish(self, is_stale: bool) -> SheetFacts:
        if self._formulas:
            is_empty = ~pl.col("is_stored")
            is_placeholder = (pl.col("is_zero") | is_empty).all().over("column") & is_stale
            found = pl.concat(self._formulas).filter(is_empty | is_placeholder)
            self._facts.uncalculated.update(found.group_by("column").agg("row").rows())
        return self._facts

    def _rows(self, xml: str) -> pl.DataFrame:
        """A row that states no number follows the one before."""
        rows = pl.DataFrame({"xml": xml.split(f"<{self._prefix}row")[1:]}, {"xml": pl.String})
        stated = _XML.str.extract(_attribute("r", r"\d{1,10}")).cast(pl.Int64) - 1
        count = pl.int_range(pl.len())
        number = count + (stated - count).forward_fill().fill_null(self._last_row + 1)
        return rows.filter(_XML.str.contains(r"^[\s>/]")).with_columns(row=number)


def _cells(rows: pl.DataFrame, prefix: str) -> pl.DataFrame:
    pieces = rows.with_columns(_XML.str.split(f"<{prefix}c").list.slice(1)).explode("xml")
    count = pl.int_range(pl.len())
    first = pl.when(_ROW.ne_missing(_ROW.shift())).then(count).forward_fill()
    return pieces.filter(_XML.str.contains(r"^[\s>/]")).with_columns(column=count - first)


def _placed(cells: pl.DataFrame) -> pl.DataFrame:
    """In the columns that their references state. Those with none stay where counting put them."""
    letters = cells["xml"].str.extract(r"""\sr=["']([A-Z]{1,7})\d""")
    numbers = {text: _column_number(text) for text in letters.drop_nulls().unique()}
    stated = letters.replace_strict(numbers, default=None, return_dtype=pl.Int64)
    return cells.with_columns(column=pl.coalesce(stated, _COLUMN))


def _attribute(name: str, value: str) -> str:
    """A pattern for it in the tag that the XML starts inside."""
    return rf"""^[^>]*\s{name}=["']({value})["']"""


def _signs_by_style(archive: zipfile.ZipFile) -> dict[str, Sign]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    own = {form["numFmtId"]: form["formatCode"] for form in _find(archive, "xl/styles.xml", "{*}numFmts/*")}
    formats = _BUILT_IN_FORMATS | own
    codes = (style.get("numFmtId", "") for style in _find(archive, "xl/styles.xml", "{*}cellXfs/*"))
    return {str(i): sign for i, code in enumerate(codes) if (sign := sign_of(formats.get(code, "")))}


def _member(archive: zipfile.ZipFile, path: str) -> str:
    names = {name.lower(): name for name in archive.namelist()}
    return names[posixpath.normpath(path).lstrip("/").lower()]


def _find(archive: zipfile.ZipFile, member: str, pattern: str) -> list[dict[str, str]]:
    return [
        {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
        for element in ElementTree.fromstring(archive.read(_member(archive, member))).iterfind(pattern)
    ]


def _column_number(letters: str) -> int:
    return int(sum((ord(letter) - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))) - 1
