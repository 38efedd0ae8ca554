"""One table, saved in many random styles, gives the same fit or a refusal that names the cause."""

import csv
import io
import json
import random
from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest

import reportgen

NAMES = ["shop", "day", "region", "spesa è", "y"]
SPEC = {
    "response": "y",
    "predictors": ["spesa è", "region"],
    "time": "day",
    "model": {"standard_errors": "classical"},
}
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%S"]


def make_table(rng):
    decimals, scale, step = rng.choice([0, 1, 2, 3]), rng.choice([30, 900, 4e4, 7e6]), rng.choice([1, 7, 0])
    rows = []
    for i in range(rng.randint(12, 36)):
        day = date(2024, 1, 1) + timedelta(i * step) if step else date(2020 + i // 12, i % 12 + 1, 1)
        x = rng.uniform(0.1, 1) * scale
        y = rng.gauss(x - scale / 3, scale / 5)
        rows.append(
            [f"shop {i}", day, ["North", "South", "East"][i % 3], round(x, decimals), round(y, decimals)]
        )
    rows[rng.randrange(1, len(rows) - 1)][4] = None
    return rows, decimals


def true_fit(rows):
    rows = [row for row in rows if row[4] is not None]
    design = np.array([[1, row[3], row[2] == "North", row[2] == "South"] for row in rows], float)
    y = np.array([row[4] for row in rows])
    estimates = np.linalg.lstsq(design, y)[0]
    errors = y - design @ estimates
    return [*estimates, np.sum(np.diff(errors) ** 2) / np.sum(errors**2)]


class Style:
    def __init__(self, rng, decimals, marks):
        self.rng, self.decimals = rng, decimals
        self.mark, self.group = rng.choice(marks)
        self.unit = rng.choice(["{}", "{}", "€ {}", "{} €", "${}", "{}%"])
        self.negative = rng.choice(["-{}", "-{}", "({})"])
        self.missing = rng.choice(["", "NA", "n/a", "#N/A", ".", ":"])
        self.dates = rng.choice(DATES)
        self.padding = rng.choice(["{}", "{}", " {} "])

    def text(self, value):
        if value is None:
            return self.missing
        if isinstance(value, date):
            return value.strftime(self.dates)
        if isinstance(value, str):
            return self.padding.format(value)
        digits = f"{abs(value):,.{self.decimals}f}".translate({ord(","): self.group, ord("."): self.mark})
        number = self.unit.format(digits)
        return self.padding.format(self.negative.format(number) if value < 0 else number)

    def sometimes_text(self, value):
        return self.text(value) if self.rng.random() < 0.2 else value


def dress(rng, rows):
    """The table with some of what people put around one."""
    total = [rng.choice(["Total", "Totale", ""]), "", "", *(sum(row[i] or 0 for row in rows) for i in (3, 4))]
    body = list(rows)
    body.insert(rng.randrange(len(body)), [])
    parts = [
        [["Sales, by shop"], []],
        [NAMES],
        [["", "", "", "(euro)", "(euro)"]],
        rng.choice([rows, body]),
        [total],
        [[], ["Source: accounts; 2024"]],
    ]
    margin = [""] * rng.choice([0, 0, 1])
    return [margin + row for i, part in enumerate(parts) if i in (1, 3) or rng.random() < 0.4 for row in part]


POINT = [(".", ""), (".", ","), (".", "'"), (".", " ")]
COMMA = [(",", ""), (",", "."), (",", " ")]


def write_csv(rng, rows, decimals, folder):
    separator = rng.choice(",;\t|")
    # With only three-digit fractions or groups, the separator's custom decides; see the manual.
    marks = POINT if separator == "," and decimals in (0, 3) else POINT + COMMA
    marks = [pair for pair in marks if not (separator == ";" and decimals == 0 and pair[1] == ",")]
    style, text = Style(rng, decimals, marks), io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(
        text, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n", "\r"])
    )
    ending = [""] * rng.choice([0, 0, 2])
    writer.writerows([*map(style.text, row), *ending] for row in dress(rng, rows))
    (folder / "d.csv").write_bytes(
        text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )
    return "d.csv"


def write_xlsx(rng, rows, decimals, folder):
    style, book = Style(rng, decimals, POINT + COMMA), openpyxl.Workbook()
    sheet = book.create_sheet() if rng.random() < 0.3 else book.active
    for row in dress(rng, rows):
        sheet.append([style.sometimes_text(value) for value in row])
    book.save(folder / "d.xlsx")
    return "d.xlsx"


def write_json(rng, rows, decimals, folder):
    style = Style(rng, decimals, POINT + COMMA)
    records = [dict(zip(NAMES, map(style.sometimes_text, row), strict=True)) for row in rows]
    document = rng.choice(
        [records, {"data": records}, {name: [r[name] for r in records] for name in NAMES}, None]
    )
    parts = records if document is None else [document]
    (folder / "d.json").write_text("\n".join(json.dumps(part, default=str) for part in parts))
    return "d.json"


def write_spec(rng, data, path):
    quote = rng.choice(["{}", "'{}'", '"{}"']).format
    name = rng.choice([str, str.upper])
    x, region = quote(name("spesa è")), quote(name("region"))
    predictors = rng.choice(
        [f" [{x}, {region}]", f"\n- {x}\n- {region}", f"\n    - {x}  # money\n    - {region}"]
    )
    model = rng.choice([" {standard_errors: classical}", "\n  standard_errors: Classical"])
    lines = [
        f"data: {quote(data)}",
        f"response: {quote(name('y'))}",
        f"predictors:{predictors}",
        "time: day",
        f"model:{model}",
    ]
    rng.shuffle(lines)
    text = rng.choice(["", "---\n", "# Sales\n\n"]) + "\n".join(lines) + rng.choice(["", "\n"])
    text = rng.choice([text, json.dumps({**SPEC, "data": data}, indent=2)])
    path.write_bytes(
        text.replace("\n", rng.choice(["\n", "\r\n"])).encode(
            rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        )
    )


@pytest.mark.parametrize(("write", "seeds"), [(write_csv, 150), (write_xlsx, 40), (write_json, 40)])
def test_never_a_different_fit(tmp_path, write, seeds):
    fitted = 0
    for seed in range(seeds):
        rng = random.Random(seed)
        rows, decimals = make_table(rng)
        write_spec(rng, write(rng, rows, decimals, tmp_path), tmp_path / "spec.yaml")
        try:
            results = reportgen.build(tmp_path / "spec.yaml").to_dict()
        except reportgen.DataError as refusal:
            assert any(fix in str(refusal) for fix in ("`decimal:", "`dates:", "all alike")), (seed, refusal)
            continue
        fit = [entry["estimate"] for entry in results["model"]["coefficients"]]
        fit.append(results["tests"]["durbin_watson"]["statistic"])
        assert fit == pytest.approx(true_fit(rows), rel=1e-6), seed
        fitted += 1
    assert fitted > 0.6 * seeds
