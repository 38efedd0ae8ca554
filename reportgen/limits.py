"""Limits well above real use, past which a run is refused quickly instead of exhausting the machine."""

SPEC_BYTES = 256 * 1024
SPEC_DEPTH = 12
SPEC_VALUES = 20_000  # counted after YAML aliases are expanded
TEXT_CHARACTERS = 1_000  # in a value of the spec (but for its query), or a name or level that is printed
COMMENTARY_CHARACTERS = 5_000
SPLINE_KNOTS = range(3, 8)
POLYNOMIAL_DEGREE = 12
CATEGORY_LEVELS = 1_000
MODEL_COLUMNS = 2_000
WORKBOOK_BYTES = 1024**3  # unpacked
SHEET_CELLS = 30_000_000  # from A1 to the last cell in use
EMPTY_CELLS = 5_000_000  # on a sheet or in JSON, where a small file can stand for a vast, empty table
EMPTY_CELLS_FOR_EACH_FILLED = 20  # allowed instead on a sheet, if that is more
JSON_CELLS_A_BYTE = 3  # and this in JSON
TABLE_COLUMNS = 100_000
LINE_BYTES = 32 * 1024**2
JSON_LINE_BYTES = 512 * 1024**2  # a whole document is often one line


COUNTED_CASES = 20_000_000  # under frequency weights, each of which becomes a row
