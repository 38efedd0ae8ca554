"""Small tables to save in many ways, and short cuts for loading them."""

import zipfile

import numpy as np

from reportgen.data.dataset import ROW
from reportgen.data.load import load
from reportgen.spec.convert import to_spec

X = [19, 33, 27, 38, 10, 17, 16, 32, 25, 26, 13, 39]
Y = [42.3, 69.3, 59.9, 81.9, 33.5, 34.6, 35.5, 77.2, 57.6, 59.7, 28.9, 76.4]
SHOPS = [f"shop {letter}" for letter in "ABCDEFGHIJKL"]


def lines(pattern, **columns):
    """One line for each row: `pattern` may use x, y, shop, i and any other column given."""
    columns = {"x": X, "y": Y, "shop": SHOPS, "i": range(1, 13), **columns}
    rows = zip(*columns.values(), strict=False)
    return "".join(pattern.format(**dict(zip(columns, row, strict=True))) + "\n" for row in rows)


PLAIN = "x,y\n" + lines("{x},{y}")
NAMED = "shop,x,y\n" + lines("{shop},{x},{y}")


def spec_of(**keys):
    return to_spec({"response": "y", "predictors": ["x"], **keys})


def read(path, content=None, data=None, **keys):
    """Load a file, after saving `content` in it. `data` holds the spec's options for reading."""
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(spec_of(data={"path": path.name, **(data or {})}, **keys), path.parent)


def assert_plain(table):
    assert table.dataset["x"].tolist() == X
    assert table.dataset["y"].tolist() == Y
    assert table.dataset[ROW].tolist() == sorted(table.dataset[ROW])


def labels(table, name):
    levels = table.dataset.columns[name].levels
    return [levels[code] if code >= 0 else None for code in table.dataset[name]]


def moments(table, name):
    seconds = np.round(table.dataset[name] * 86_400).astype("datetime64[s]")
    return [text.removesuffix("T00:00:00") for text in np.datetime_as_string(seconds).tolist()]


def ledger(table):
    assert len(table.dataset) + sum(entry.count for entry in table.dropped) == table.rows_read
    return [(entry.reason, entry.rows) for entry in table.dropped]


def write_ods(path, rows):
    """A workbook with one sheet, from the XML of its rows."""
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
