"""rows.csv, report.xlsx, and the rows that stand out."""

import csv
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from msgspec.structs import replace

import reportgen as api
from reportgen.language.words import Words
from reportgen.output.sheets.numbers import as_number
from reportgen.results.exports import used_rows
from reportgen.results.result import Suggestion
from tests.report.reading import page_one, saved, words_of
from tests.runs.support import contents, out, project, reportgen

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "a;=1+1", "{=A1}", "<r><t>x</t></r>", "https://example.org"]


def staff(n=200, seed=0):
    rng = np.random.default_rng(seed)
    is_woman, years = rng.random(n) < 0.5, rng.integers(0, 30, n)
    pay = np.exp(10 + 0.02 * years - 0.1 * is_woman + rng.normal(0, 0.05, n)).round()
    return pl.DataFrame(
        {
            "name": [f"P{i:03}" for i in range(n)],
            "secret": [f"hidden{i}" for i in range(n)],
            "sex": np.where(is_woman, "F", "M"),
            "years": years,
            "pay": pay,
            "left": (rng.logistic(size=n) < 1 - 0.12 * years).astype(int),
        }
    )


def build(frame=None, **keys):
    spec = {"response": "log(pay)", "predictors": ["years", "sex"], "rows": {"label": "name"}} | keys
    return api.build(spec, staff() if frame is None else frame)


def test_rows_hold_what_statsmodels_expects_in_the_files_order(tmp_path):
    frame = staff().with_columns(
        day=pl.date(2025, 1, 1) - pl.duration(days=pl.int_range(200)), gap=pl.col("years")
    )
    frame[3, "pay"] = None
    report = build(frame, predictors=["gap", "sex"], time="day", model={"standard_errors": "classical"})
    ours, used = pl.read_csv(report.save(tmp_path / "rows.csv"), try_parse_dates=True), frame.drop_nulls()
    assert ours.columns == [
        "row",
        "name",
        "pay",
        "gap_data",
        "sex",
        "day",
        "expected",
        "gap",
        "pi_low",
        "pi_high",
    ]
    assert ours["row"][:4].to_list() == [1, 2, 3, 5] and ours["name", "day"].equals(used["name", "day"])
    theirs = np.exp(
        smf.ols("np.log(pay) ~ years + sex", used.to_pandas()).fit().get_prediction().summary_frame()
    )
    assert ours["expected", "pi_low", "pi_high"].to_numpy() == pytest.approx(
        theirs[["mean", "obs_ci_lower", "obs_ci_upper"]].to_numpy(), rel=1e-8
    )
    assert (ours["expected"] + ours["gap"]).to_numpy() == pytest.approx(used["pay"].to_numpy())


def test_events_out_of_trials_are_expected_as_a_count(tmp_path):
    frame = staff().with_columns(tries=pl.col("years") + 5, wins=pl.col("years") // 3 + pl.col("left"))
    report = build(
        frame, response="wins", predictors=["sex"], model={"trials": "tries"}, output={"extremes": 2}
    )
    ours = pl.read_csv(report.save(tmp_path / "rows.csv"))
    assert ours["gap"].sum() == pytest.approx(0, abs=1e-5) and (ours["pi_high"] <= ours["tries"]).all()
    assert report.to_dict()["extremes"]["above"][0]["gap"] == pytest.approx(ours["gap"].max())


def test_a_value_that_was_filled_in_is_not_exported_or_ranked(tmp_path):
    frame = staff()
    frame[[5, 6], "years"], frame[5, "pay"] = None, 17_000.0
    report = build(frame, model={"missing": "impute"}, output={"extremes": 200})
    row = pl.read_csv(report.save(tmp_path / "rows.csv")).row(5, named=True)
    assert (row["name"], row["years"], row["expected"], row["gap"]) == ("P005", None, None, None)
    assert "P005" not in str(report.to_dict()["extremes"])


def test_a_row_with_a_frequency_weight_is_listed_once(tmp_path):
    frame = staff(40).with_columns(times=pl.col("left") + 1)
    report = build(frame, model={"weights": "times", "weights_are": "frequency"})
    assert pl.read_csv(report.save(tmp_path / "rows.csv"))["name"].equals(frame["name"])


def test_the_extremes_come_from_every_row(monkeypatch):
    monkeypatch.setattr("reportgen.inference.scoring._MOST_BLOCK_ROWS", 16)
    residuals = smf.ols("np.log(pay) ~ years + sex", staff().to_pandas()).fit().resid.sort_values()
    found = build(output={"extremes": 5}).to_dict()["extremes"]
    assert [one["label"] for one in found["below"]] == [f"P{i:03}" for i in residuals.index[:5]]
    assert [one["row"] - 1 for one in found["above"]] == list(residuals.index[:-6:-1])


def test_an_audit_does_not_excuse_the_gap_that_it_studies(tmp_path):
    report = build(predictors=["sex", "years"], output={"extremes": 8})
    found, rows = report.to_dict()["extremes"], pl.read_csv(report.save(tmp_path / "rows.csv"))
    lowest = rows.sort(pl.col("pay") / pl.col("expected_ignoring_sex"))[:8]
    assert found["allows_for"] == ["years"] and (lowest["sex"] == "F").sum() > 5
    assert [one["label"] for one in found["below"]] == lowest["name"].to_list()
    assert rows.group_by("years").n_unique()["expected_ignoring_sex"].max() == 1
    html = saved(report, tmp_path, "html").decode()
    assert "makes no allowance for sex" in page_one(html) and lowest["name"][0] not in page_one(html)
    assert "any gap by sex" in words_of(saved(build(output={"extremes": 8}), tmp_path, "html").decode())


@pytest.mark.parametrize("language", ["en", "it"])
def test_those_most_at_risk_have_had_no_event_yet(tmp_path, language):
    frame = staff().with_columns(years=pl.col("years") + pl.int_range(200) / 1000)
    pl.DataFrame({"name": ["old hand", "newcomer"], "years": [29.0, 0.5]}).write_csv(tmp_path / "new.csv")
    keys = {"predict": str(tmp_path / "new.csv"), "output": {"extremes": 1, "length": "brief"}}
    report = build(frame, response="left", predictors=["years"], language=language, **keys)
    chances = smf.glm("left ~ years", frame.to_pandas(), family=sm.families.Binomial()).fit().fittedvalues
    (first,) = report.to_dict()["extremes"]["below"]
    assert first["expected"] == pytest.approx(chances[frame["left"].to_numpy() == 0].max())
    text = words_of(saved(report, tmp_path, "html").decode())
    assert first["label"] in text and "newcomer" in text and "old hand" not in text


def test_rows_are_named_only_by_their_label_and_never_in_a_job_summary(tmp_path):
    keys = {"response": "pay", "predictors": ["years"], "output": {"extremes": 3}}
    spec = project(tmp_path, staff(), formats=("html", "json", "rows", "xlsx"), **keys)
    reportgen("run", spec, "--jobs", "1")
    with zipfile.ZipFile(out(spec) / "report.xlsx") as book:
        texts = [book.read("xl/sharedStrings.xml"), *(contents(out(spec)) | {"report.xlsx": b""}).values()]
    assert not any(b">P0" in text or b",P0" in text or b"hidden1" in text for text in texts)
    spec = project(tmp_path, rows={"label": "name"}, **keys)
    reportgen("run", spec, GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=tmp_path / "summary.md")
    summary = (tmp_path / "summary.md").read_text("utf-8")
    assert "Below expectation" in summary and "P0" not in summary and "P1" not in summary


def test_users_text_never_becomes_a_formula(tmp_path):
    names = [*FORMULAS, "-5", "007", *staff()["name"][10:]]
    frame = staff().with_columns(name=pl.Series(names)).rename({"years": "=years"})
    output = {"formats": ["rows", "xlsx"], "extremes": 100}
    report = build(frame, predictors=["=years"], title="=TITLE()", output=output)
    with report.save(tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        head, *lines = csv.reader(file)
    assert "'=years" in head
    assert [line[1] for line in lines[:10]] == [
        *("'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "a;'=1+1", *FORMULAS[5:], "-5", "007")
    ]
    book = openpyxl.load_workbook(report.save(tmp_path / "report.xlsx"))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert [row[1].value for row in book["rows"].iter_rows(2, 11)] == names[:10]


@pytest.mark.parametrize("language", ["en", "it"])
def test_the_workbook_holds_numbers_with_all_their_digits_and_no_rows_unasked(tmp_path, language):
    report = build(language=language)
    book = openpyxl.load_workbook(report.save(tmp_path / "report.xlsx"))
    values = [value for sheet in book for row in sheet.values for value in row]
    numbers = np.array([value for value in values if isinstance(value, int | float)])
    for one in report.model.coefficients:
        for figure in (one.estimate, one.std_error, one.ci_low):
            assert np.isclose(numbers, figure, rtol=1e-12, atol=0).any()
    assert report.headline.startswith(book.worksheets[0]["A5"].value) and "P001" not in values


@pytest.mark.parametrize(
    ("text", "language", "value", "format"),
    [
        ("−1,234.50", "en", -1234.5, "#,##0.00"),
        ("1.234", "it", 1234, "#,##0"),
        ("+12,5%", "it", 0.125, "+0.0%;-0.0%;0.0%"),
        ("−€5.78", "en", -5.78, '"€"0.00'),
        ("3 hours", "en", 3, '0" hours"'),
        ("1.2e−7", "en", 1.2e-7, "0.0E+00"),
    ],
)
def test_a_printed_figure_is_read_back(text, language, value, format):
    number = as_number(text, Words(language))
    assert (number.value, number.format) == (pytest.approx(value), format)
    assert not any(
        as_number(other, Words(language)) for other in ("1 to 3", "Store 4", "007", "< 0.001", "–")
    )


def test_the_files_repeat_to_the_byte_and_go_stale_like_the_others(tmp_path):
    keys = {"response": "pay", "predictors": ["years"]}
    spec = project(tmp_path, staff(), formats=("rows", "xlsx"), **keys)
    reportgen("run", spec, SOURCE_DATE_EPOCH=1_700_000_000, TZ="Asia/Tokyo")
    before = contents(out(spec))
    reportgen("run", spec, SOURCE_DATE_EPOCH=1_700_000_000)
    assert contents(out(spec)) == before
    reportgen("run", spec, "--format", "json")
    assert set(contents(out(spec))) == {"report.xlsx", "results.json", "rows.csv"}
    reportgen("run", project(tmp_path, staff(seed=2), formats=("xlsx",), **keys))
    assert "earlier/rows.csv" in contents(out(spec))
    spec = project(tmp_path, formats=("rows", "xlsx"), **keys)
    (out(spec) / "rows.csv").write_text("mine\n")
    assert "rows.csv' was not written by reportgen" in reportgen("run", spec).stderr
    reportgen("run", project(tmp_path, staff(seed=1), **keys))
    assert {"rows.csv", "earlier/report.xlsx"} <= set(contents(out(spec)))


def test_rows_that_a_remedys_lag_costs_keep_their_place():
    frame = staff(40).with_columns(t=40 - pl.int_range(40))
    specified, lagged = (
        build(frame, time="t", predictors=["years", *more])._result for more in ([], ["lag(years, 1)"])
    )
    rows = used_rows(replace(specified, suggestion=Suggestion(lagged, (), True, specified.table.plan.spec)))
    assert np.isnan(rows["expected"]).tolist() == [False] * 39 + [True]
    assert (rows["expected"] + rows["gap"])[:39] == pytest.approx(frame["pay"][:39].to_numpy())


def test_a_response_called_gap_keeps_its_column_among_the_rows_that_stand_out(tmp_path):
    report = build(staff().rename({"pay": "gap"}), response="log(gap)", output={"extremes": 1})
    (lowest,) = report.to_dict()["extremes"]["below"]
    assert (
        f"{lowest['observed']:,.0f}" in saved(report, tmp_path, "html").decode().partition(">Gap<")[2][:900]
    )


def test_sampling_weights_are_never_shown_or_fitted_as_rescaled(tmp_path):
    frame, model = staff().with_columns(w=pl.col("years") + 50), {"weights": "w", "weights_are": "sampling"}
    report = build(frame, model=model)
    assert pl.read_csv(report.save(tmp_path / "rows.csv"))["w"].to_list() == frame["w"].to_list()
    assert "w" not in [one["variable"] for one in report.to_dict()["descriptives"]]
    with pytest.raises(api.SpecError, match="holds the sampling weights"):
        build(frame, model=model, predictors=["w"])
