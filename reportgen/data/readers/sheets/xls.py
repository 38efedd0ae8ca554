"""The facts about the sheets of an xls file. Records are as in Microsoft's [MS-XLS]."""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from reportgen.data.readers.sheets.facts import SheetFacts, Sign, sign_of

_END, _ROW, _FORMULA, _NUMBERS = 0x0A, 0x208, 0x06, 0xBD
_CELLS = frozenset({_FORMULA, _NUMBERS, 0x203, 0x27E, 0xFD, 0x204, 0xD6, 0x205})
_HIDDEN_FLAG = 0x20
_RECALCULATE_FLAGS = 0x03
_RECORD, _CELL = struct.Struct("<HH"), struct.Struct("<HHH")


def facts_of(path: Path) -> dict[str, SheetFacts]:
    import xlrd

    # Its remarks on a file's quirks would go to standard output.
    with xlrd.open_workbook(
        path, logfile=io.StringIO(), formatting_info=True, on_demand=True, ignore_workbook_corruption=True
    ) as book:
        signs = [sign_of(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
        # xlrd's own sheets do not tell a formula from a value.
        starts = zip(book.sheet_names(), book._sh_abs_posn, strict=True)
        return {name: _sheet(_records(book.mem, start), signs) for name, start in starts}


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    kind = None
    while kind != _END:
        kind, size = _RECORD.unpack_from(stream, position)
        position += _RECORD.size + size
        yield kind, stream[position - size : position]


def _sheet(records: Iterator[tuple[int, bytes]], signs: Sequence[Sign | None]) -> SheetFacts:
    facts, is_calculated = SheetFacts(), False
    placeholders: defaultdict[int, list[int]] = defaultdict(list)
    for kind, data in records:
        if kind == _ROW and data[12] & _HIDDEN_FLAG:
            facts.hidden_rows.add(_CELL.unpack_from(data)[0])
        if kind not in _CELLS:
            continue
        row, first, style = _CELL.unpack_from(data)
        styles = [s for s, _ in struct.iter_unpack("<HI", data[4:-2])] if kind == _NUMBERS else [style]
        for column, style in enumerate(styles, first):
            if style < len(signs) and (sign := signs[style]):
                facts.signs[column][sign].append(row)
        facts.filled += len(styles)
        facts.reach(row, first + len(styles) - 1)
        if kind == _FORMULA:
            result = data[6:14]
            is_empty = result[0] == 3 and result[6:] == b"\xff\xff"
            if is_empty or (not any(result) and data[14] & _RECALCULATE_FLAGS):
                placeholders[first].append(row)
            else:
                is_calculated = True
    # A calculated formula may give 0 or "" too, but hardly all those of a sheet do.
    if not is_calculated:
        facts.uncalculated = placeholders
    return facts
