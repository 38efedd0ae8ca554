"""What the pictures plot, against the data and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from reportgen.document.chart import Band, Bars, Chart, Density, Line, Points, Ranges, Tags
from tests.report.scenarios import SCENARIOS, build, built


def composed(name, **more):
    report = build(name, **more) if more else built(name)
    return pd.DataFrame(SCENARIOS[name](np.random.default_rng(7))[0]), report._renderer.document


def layers(picture, kind):
    return [layer for layer in picture.chart.layers if isinstance(layer, kind)]


def test_page_one_plots_the_rows_the_line_and_both_ranges():
    table, document = composed("plain", model={"standard_errors": "classical"})
    picture = document.summary.picture
    (points, _), (line, _), (cases, means) = (layers(picture, kind) for kind in (Points, Line, Band))
    expected = smf.ols("y ~ x", table).fit().get_prediction(pd.DataFrame({"x": line.x})).summary_frame()
    assert np.array([points.x, points.y]) == pytest.approx(table[["x", "y"]].to_numpy().T)
    columns = ["mean", "mean_ci_lower", "mean_ci_upper", "obs_ci_lower", "obs_ci_upper"]
    assert np.array([line.y, means.low, means.high, cases.low, cases.high]) == pytest.approx(
        expected[columns].to_numpy().T
    )


def test_the_headlines_figure_is_marked_on_the_line():
    table, document = composed("plain")
    picture, slope = document.summary.picture, np.polyfit(table.x, table.y, 1)[0]
    ends, (tags,) = layers(picture, Points)[1], layers(picture, Tags)
    assert np.diff(ends.y) == pytest.approx(slope * np.diff(ends.x))
    assert tags.items[0][2].startswith(document.summary.figure.value)


def test_a_log_model_is_drawn_in_the_responses_own_unit():
    table, document = composed("log_both")
    line = layers(document.summary.picture, Line)[0]
    assert layers(document.summary.picture, Points)[0].y == pytest.approx(table.y)
    assert line.y == pytest.approx(
        np.exp(smf.ols("np.log(y) ~ np.log(x)", table).fit().predict(pd.DataFrame({"x": line.x})))
    )


def test_with_other_predictors_each_row_is_moved_to_their_mean():
    table, document = composed("collinear")
    slope = smf.ols("y ~ x + z", table).fit().params["z"]
    assert layers(document.summary.picture, Points)[0].y == pytest.approx(
        table.y - slope * (table.z - table.z.mean())
    )


def test_groups_stand_at_their_means():
    table, document = composed("only_a_category")
    (ranges,), means = layers(document.summary.picture, Ranges), table.groupby("g").y.mean()
    assert dict(
        zip((name for _, name in document.summary.picture.chart.y.ticks), ranges.value, strict=True)
    ) == pytest.approx(means.to_dict())


def test_each_group_gets_its_own_line():
    table, document = composed("slopes_by_group")
    lines = layers(document.summary.picture, Line)
    names = [text for _, _, text in layers(document.summary.picture, Tags)[0].items]
    assert names == ["North", "South", "West"]
    for line, name in zip(lines, names, strict=True):
        rows = table[table.g == name]
        assert line.y == pytest.approx(np.polyval(np.polyfit(rows.x, rows.y, 1), line.x))


def test_an_influential_row_is_marked_and_the_second_line_leaves_it_out():
    table, document = composed("one_row_carries_it")
    marked = next(points for points in layers(document.summary.picture, Points) if points.marked)
    without, rest = layers(document.summary.picture, Line)[1], table.drop(3)
    assert (marked.x.tolist(), marked.y.tolist()) == ([60], [70])
    assert without.y == pytest.approx(np.polyval(np.polyfit(rest.x, rest.y, 1), without.x))


def test_the_appendix_plots_the_residuals_and_the_leverage():
    table, document = composed("plain")
    fit = smf.ols("y ~ x", table).fit()
    residuals, _, _, influence = next(
        b for b in document.sections["appendix"].blocks if b.kind == "gallery"
    ).pictures
    points, unusual = layers(residuals, Points)[0], layers(influence, Points)[0]
    assert np.array([points.x, points.y]) == pytest.approx(np.array([fit.fittedvalues, fit.resid]))
    assert unusual.x == pytest.approx(fit.get_influence().hat_matrix_diag)
    assert unusual.y == pytest.approx(fit.get_influence().resid_studentized_external)


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_chart_plots_something_inside_its_axes(name):
    for picture in built(name)._renderer.document.pictures():
        if not isinstance(chart := picture.chart, Chart):
            continue
        assert chart.layers, picture.title
        for layer in layers(picture, Points | Density):
            for values, axis in ((layer.x, chart.x), (layer.y, chart.y)):
                low, high = sorted([axis.low, axis.high])
                assert len(values) and low <= values.min() and values.max() <= high, picture.title
        assert all(len(layer.at) for layer in layers(picture, Ranges | Bars))
