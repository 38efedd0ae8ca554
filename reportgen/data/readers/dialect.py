"""How the lines of a text file divide into cells, and where its table starts."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reportgen import limits
from reportgen.data.layout.header import SAMPLE_ROWS, Layout, find_layout
from reportgen.data.layout.text_rows import is_blank, is_value
from reportgen.data.readers.aligned import Aligned, Splitter, split_at_spaces, without_remarks
from reportgen.data.readers.source import SourceRequest
from reportgen.errors import DataError, SpecError
from reportgen.messages import Message

_SEPARATORS = "\t;|,"  # where two divide a file equally well, the rarer in ordinary text wins
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_DECLARATION = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)  # the first line that Excel looks for
_SCORED_LINES = 20
_QUOTED = re.compile(r'"[^"]*"')

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))


class Dialect(Struct, frozen=True):
    separator: str
    layout: Layout
    header_line: int
    body_line: int
    width: int  # the cells in a usual row, which may end in empty ones that the header lacks
    splitter: Splitter | None = None  # for text that is aligned with spaces


def records(lines: Sequence[str], separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the index of its last line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    for row in reader:
        yield reader.line_num - 1, row


def find_dialect(start: bytes, request: SourceRequest, title: str) -> Dialect:
    header_row = request.options.header_row
    lines = _first_lines(start, SAMPLE_ROWS + (header_row or 0))
    if start.lstrip()[:15].lower().startswith((b"<!doctype", b"<html", b"<?xml", b"<table")):
        raise DataError(
            Message(
                "{title}: This is a web page or XML, not a table. Export the data as CSV or xlsx.",
                title=title,
            )
        )
    found, is_too_wide = [], False
    for separator, splitter in _candidates(lines, request):
        if _is_too_wide(lines, separator):
            is_too_wide = True
        elif dialect := _try(lines, separator, splitter, request):
            if dialect.layout.fits:
                _check_commented_header(dialect, lines, title)
                return dialect
            found.append(dialect)
    if is_too_wide and not any(map(_is_a_table, found)):
        raise DataError(
            Message(
                "{title}: A line has more cells than the limit of {limit:,}. Export the table again, with "
                "each row on a line of its own.",
                title=title,
                limit=limits.TABLE_COLUMNS,
            )
        )
    if not found:
        if header_row:
            raise SpecError(
                Message(
                    "Line {header_row} of {title} is empty or past its end.",
                    header_row=header_row,
                    title=title,
                ),
                ("data", "header_row"),
            )
        raise DataError(Message("{title}: The file is empty. It needs a header and some rows.", title=title))
    return next((dialect for dialect in found if _is_a_table(dialect)), found[0])


def _is_too_wide(lines: Sequence[str], separator: str) -> bool:
    long = (_QUOTED.sub("", line) for line in lines if len(line) > limits.TABLE_COLUMNS)
    return any(line.count(separator) >= limits.TABLE_COLUMNS for line in long)


def _check_commented_header(dialect: Dialect, lines: Sequence[str], title: str) -> None:
    """In "# x y" above three columns, the mark names the first only if that one counts the rows."""
    if dialect.splitter and dialect.layout.names[0] == "#" and not Aligned.find(lines):
        firsts = [line.split()[0] for line in lines[dialect.body_line - 1 :] if line.strip()]
        counted = list(filter(str.isdecimal, firsts))
        if 2 * len(set(counted)) <= len(firsts):
            raise DataError(
                Message(
                    "{title}, line {header_line}: This comment has fewer names than the table has columns. "
                    "Write a header that names them all.",
                    title=title,
                    header_line=dialect.header_line,
                )
            )


def _first_lines(text: bytes, count: int) -> list[str]:
    """Comments at the top come free, since there can be hundreds."""
    lines: list[str] = []
    position = 0
    while len(lines) < count and (end := text.find(b"\n", position) + 1):
        lines.append(text[position:end].decode())
        count += lines[-1].startswith("#") and len(lines) < 10 * SAMPLE_ROWS
        position = end
    return lines


def _candidates(lines: Sequence[str], request: SourceRequest) -> Iterator[tuple[str, Splitter | None]]:
    declared = _DECLARATION.fullmatch(lines[0].strip("\n"))
    chosen = request.options.separator or (declared[1] if declared else None)
    chosen = _NAMED.get(chosen.lower(), chosen) if chosen else None
    if chosen is None:
        text = "".join(lines)
        present = [separator for separator in _SEPARATORS if separator in text]
        if len(present) > 1:
            present.sort(key=lambda separator: -_count_values(lines, separator))
        yield from ((separator, None) for separator in present)
    elif chosen != " ":
        if len(chosen.encode()) != 1 or chosen in '"\r\n\0':
            raise SpecError(
                Message("'separator' must be one plain character, tab or space."), ("data", "separator")
            )
        yield chosen, None
        return
    yield " ", Aligned.find(lines) or split_at_spaces


def _count_values(lines: Sequence[str], separator: str) -> int:
    rows = (line.replace('"', "").split(separator) for line in lines[-_SCORED_LINES:])
    if _is_too_wide(lines, separator):
        return 0
    if separator == ",":  # commas are the one separator that numbers hold, and then they are quoted
        rows = (_QUOTED.sub(_without_commas, line).split(",") for line in lines[-_SCORED_LINES:])
    return sum(is_value(cell) for row in rows if len(row) > 1 for cell in row)


def _without_commas(quoted: re.Match[str]) -> str:
    return quoted[0].strip('"').replace(",", "")


def _try(
    lines: Sequence[str], separator: str, splitter: Splitter | None, request: SourceRequest
) -> Dialect | None:
    try:
        split = list(records([*map(splitter, lines)], "\t") if splitter else records(lines, separator))
    except csv.Error:
        return None
    starts = [1, *(last + 2 for last, _ in split)]
    rows = [row for _, row in split]
    header_row = request.options.header_row
    if header_row and header_row not in starts:
        return None
    layout = find_layout(rows, request.fits, starts.index(header_row) if header_row else None)
    if layout is None:
        return None
    body = [i for i in range(layout.body, len(rows)) if not is_blank(rows[i])]
    usual = Counter(len(rows[i]) for i in body).most_common(1)[0][0] if body else 0
    if usual == len(layout.names) + 1:
        first_cells = [(lines[starts[i] - 1], rows[i]) for i in body]
        if _has_row_names(first_cells, usual, separator):
            layout = replace(layout, names=("", *layout.names))
    elif splitter and usual == len(layout.names) - 1 and not layout.names[0].strip("#"):
        layout = replace(layout, names=layout.names[1:])
    width = max(usual, len(layout.names))
    if splitter and len(layout.names) - 1 in layout.numeric:
        splitter = without_remarks(splitter, len(layout.names))
    return Dialect(separator, layout, starts[layout.header], starts[layout.body], width, splitter)


def _has_row_names(body: Sequence[tuple[str, Sequence[str]]], width: int, separator: str) -> bool:
    """R starts each row with its name, and gives that column no cell in the header."""
    rows = [row for _, row in body]
    names = [row[0] for row in rows]
    is_quoted = all(line.startswith('"') and not line.rstrip().endswith(separator) for line, _ in body)
    is_counted = separator != "," and names[1:] == [
        str(int(name) + 1) for name in names[:-1] if name.isdecimal()
    ]
    is_named = separator == "\t" and not any(map(is_value, names))
    return (
        (is_quoted or is_counted or is_named)
        and all(len(row) == width and row[-1].strip() for row in rows)
        and len(set(names)) == len(names)
    )


def _is_a_table(dialect: Dialect) -> bool:
    layout = dialect.layout
    return len(layout.names) > 1 and bool(layout.numeric) and max(layout.numeric) < len(layout.names)
