"""`missing: impute` as a user meets it, and its offer under `drop`."""

import msgspec
import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import reportgen
from reportgen.document.chart import Density, Points
from reportgen.models.pooled.chains import impute
from tests.report.reading import page_one, saved, words_of

IMPUTE = {"missing": "impute"}
ROWS = 240


def table(seed=0, share=0.3, **more):
    """`x` is more often missing where `y` is high; `group` at random; and the first six rows lack `y`."""
    rng = np.random.default_rng(seed)
    z, group = rng.normal(size=ROWS), rng.choice(["a", "b", "c"], ROWS)
    x = (10 + 0.5 * z + rng.normal(size=ROWS)).round(2)
    y = x + 0.5 * z + (group == "b") + rng.normal(size=ROWS)
    x[rng.random(ROWS) < 2 * share * y.argsort().argsort() / ROWS] = np.nan
    y[:6] = np.nan
    columns = {"y": y, "x": x, "z": z, "group": [None if i % 20 == 7 else g for i, g in enumerate(group)]}
    return pl.DataFrame(columns | more).fill_nan(None)


def build(data, model=IMPUTE, **spec):
    return reportgen.build({"response": "y", "predictors": ["x", "z", "group"], "model": model} | spec, data)


@pytest.fixture(scope="module")
def report():
    return build(table())


def test_a_missing_response_costs_its_row_and_a_missing_predictor_does_not(report):
    results, used = report.to_dict(), table().drop_nulls("y")
    assert results["data"]["rows_used"] == ROWS - 6
    assert [(one["count"], one["columns"]) for one in results["data"]["dropped"]] == [(6, {"y": 6})]
    filled = {one["variable"]: one["filled"] for one in results["imputation"]["variables"]}
    assert filled == {name: used[name].null_count() for name in ("x", "z", "group")}
    assert results["imputation"]["rows_complete"] == len(used.drop_nulls())


def test_the_complete_rows_stand_beside_it(report):
    rows = table().drop_nulls()
    columns = np.column_stack([rows["x"], rows["z"], rows["group"] == "b", rows["group"] == "c"])
    theirs = sm.OLS(rows["y"].to_numpy(), sm.add_constant(columns)).fit()
    ours = report.to_dict()["imputation"]["complete_rows"]["coefficients"]
    assert [one["estimate"] for one in ours] == pytest.approx(theirs.params)


def test_the_doubt_from_the_gaps_is_rubins_share_of_the_variance():
    report = build(table(), IMPUTE | {"standard_errors": "classical"}, predictors=["x", "z"])
    rows, formula = report._result.table.dataset, report._result.table.plan.formula
    fits = [
        sm.OLS(one["y"], sm.add_constant(np.column_stack([one["x"], one["z"]]))).fit()
        for one in impute(rows, formula, "linear", None)
    ]
    between = (1 + 1 / len(fits)) * np.var([fit.params[1:] for fit in fits], axis=0, ddof=1)
    within = np.mean([fit.bse[1:] ** 2 for fit in fits], axis=0)
    shares = [one["share_of_variance"] for one in report.to_dict()["imputation"]["variables"]]
    assert shares == pytest.approx(between / (between + within))


@pytest.mark.parametrize(
    ("language", "first", "ledger"),
    [
        ("en", "Missing values filled in.", "with gaps filled in: x ("),
        ("it", "Valori imputati.", "con valori imputati: x ("),
    ],
)
def test_page_one_and_the_ledger_say_so(language, first, ledger, tmp_path):
    html = saved(build(table(), language=language), tmp_path, "html").decode()
    assert first in page_one(html)
    assert f" {len(table().drop_nulls())} " in page_one(html)
    assert ledger in words_of(html).replace("«", "").replace("»", "")


def test_every_run_gives_the_same_figures(report):
    again = build(table()).to_dict()
    assert {**again, "run": None} == {**report.to_dict(), "run": None}


def charts(node):
    if hasattr(node, "layers"):
        yield node
    elif isinstance(node, msgspec.Struct):
        yield from charts(msgspec.structs.astuple(node))
    elif isinstance(node, tuple | dict):
        for item in node.values() if isinstance(node, dict) else node:
            yield from charts(item)


def test_no_filled_value_is_drawn_described_or_named(report):
    used, results = table().with_row_index("row", 1).drop_nulls("y"), report.to_dict()
    seen = used["x"].drop_nulls().to_numpy()
    along_x = [chart for chart in charts(report._renderer.document) if chart.x.label.lower() == "x"]
    dots = [one.x for chart in along_x for one in chart.layers if isinstance(one, Points | Density)]
    assert sorted(max(dots, key=len)) == sorted(seen)
    described = next(one for one in results["descriptives"] if one["variable"] == "x")
    assert (described["mean"], described["max"]) == pytest.approx((seen.mean(), seen.max()))
    assert {one["row"] for one in results["unusual_rows"]} <= set(used.drop_nulls()["row"])


@pytest.mark.parametrize("seed", range(4))
def test_sound_data_get_no_warning(seed):
    proxy = table(seed, share=0.0)["x"] + np.random.default_rng(seed).normal(size=ROWS)
    assert build(table(seed, proxy=proxy)).verdict == "usable"


def test_a_slip_in_the_response_is_found_in_a_row_with_a_gap():
    data = table()
    row = data["x"].is_null().arg_true()[-1]
    data[row, "y"] = 1000.0
    warnings = [one for one in build(data).findings if one.severity != "note"]
    assert list(warnings[0].rows) == [row + 1]


def test_one_gap_and_no_complete_row_both_work():
    data = table(share=0.0).drop_nulls()
    data[3, "x"] = None
    data[3, "y"] = 40.0
    assert build(data).to_dict()["imputation"]["rows_filled"] == 1
    data = table(share=0.0).drop_nulls().with_columns(w=pl.col("z").shuffle(1))
    turn, names = pl.int_range(pl.len()) % 3, ["x", "z", "w"]
    data = data.with_columns(pl.when(turn != i).then(name) for i, name in enumerate(names))
    results = build(data, predictors=names).to_dict()
    assert results["imputation"]["complete_rows"] is None
    assert results["answer"]["ci_low"] > 0


def test_with_no_gap_it_changes_nothing():
    data = table().drop_nulls()
    imputed, dropped = (build(data, model).to_dict() for model in (IMPUTE, {}))
    assert (imputed["model"], imputed["imputation"]) == (dropped["model"], None)


def test_dropping_many_rows_is_checked_by_imputing_and_offers_it(report):
    results = build(table(), {}).to_dict()
    (finding,) = (one for one in results["findings"] if one["code"] == "missing_rows")
    assert finding["refit"]["rows_used"] == ROWS - 6
    slope = next(one for one in finding["refit"]["coefficients"] if one["term"] == "x")
    assert slope["estimate"] == pytest.approx(report.model.coefficients[1].estimate)
    assert results["suggested_spec"]["model"] == IMPUTE
    assert results["answer"]["source"] == "model"


def test_a_missing_response_alone_gets_no_offer():
    data = table(share=0.0).drop_nulls().with_columns(pl.when(pl.int_range(pl.len()) % 4 > 0).then("y"))
    results = build(data, {}).to_dict()
    assert [one["code"] for one in results["findings"] if one["severity"] != "note"] == ["missing_rows"]
    assert results["suggested_spec"] is None


def test_a_column_that_is_largely_filled_in_is_warned_of_by_name():
    (finding,) = (one for one in build(table(share=0.5)).findings if one.code == "missing_rows")
    assert (finding.severity, list(finding.variables)) == ("caution", ["x"])


def test_a_column_that_may_not_apply_is_warned_of():
    data = table(share=0.0, visits=np.arange(ROWS) % 6).with_columns(pl.when(pl.col("visits") > 0).then("x"))
    findings = build(data, predictors=["z", "x", "visits"]).findings
    assert "where visits are 0" in next(one.text for one in findings if one.code == "missing_rows")


def test_an_unknown_arm_is_not_guessed():
    report = build(table(), study={"design": "experiment", "focus": "group"})
    assert report.to_dict()["data"]["rows_used"] == len(table().drop_nulls(["y", "group"]))


EARLY = pl.int_range(pl.len()) < 120


@pytest.mark.parametrize(
    ("change", "spec", "reason"),
    [
        ([pl.when(pl.int_range(pl.len()) < 30).then("x")], {}, "'x' has a value in only"),
        ([pl.when(EARLY).then("x"), pl.when(~EARLY).then("z")], {}, "'x' and 'z' both have a value in 0"),
        ([pl.when(pl.col("group") != "b").then("x")], {}, "'x' is empty in all .* where 'group' is 'b'"),
        ([(pl.col("x") + pl.col("z")).alias("sum")], {"predictors": ["x", "z", "sum"]}, "follows exactly"),
        ([], {"time": "t", "predictors": ["x", "lag(z, 1)"]}, "a lag or a change"),
        ([], {"output": {"length": "course"}}, "each row's own values"),
        ([], {"model": IMPUTE | {"weights": "t", "weights_are": "frequency"}}, "frequency weight"),
    ],
)
def test_what_cannot_be_filled_in_is_refused_with_the_reason(change, spec, reason):
    with pytest.raises(reportgen.InputError, match=reason):
        build(table(t=np.arange(1, ROWS + 1)).with_columns(change), **spec)


@pytest.mark.parametrize(
    "spec",
    [
        {"model": IMPUTE | {"within": ["shop", "day"]}},
        {"model": IMPUTE | {"random": "shop"}},
        {"model": IMPUTE | {"weights": "day", "weights_are": "sampling"}},
        {"model": IMPUTE | {"weights": "day"}, "predictors": ["x", "spline(z)", "z * group"]},
        {"study": {"unit": "shop"}, "time": "day"},
    ],
    ids=["within", "random", "sampling", "precision", "unit"],
)
def test_it_goes_with_units_and_weights(spec):
    rows = np.arange(ROWS)
    data = table(shop=[f"s{i}" for i in rows // 6], day=rows % 6 + 1)
    data = data.with_columns(pl.col("y") + np.random.default_rng(1).normal(size=40)[rows // 6])
    slope = next(one for one in build(data, **spec).model.coefficients if one.term == "x")
    assert abs(slope.estimate - 1) < 3 * slope.std_error
