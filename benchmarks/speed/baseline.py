"""The same job done the usual way: pandas, statsmodels, pyplot, Jinja and WeasyPrint.

It makes the customary tables and seven plots, and no judgement or prose.

    python baseline.py DATA.csv 'y ~ a + b' FOLDER html|pdf
"""

import base64
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats import diagnostic, stattools

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{{ formula }}</title>
<style>body { font: 10pt sans-serif } img { width: 48% } td, th { padding: 2pt 6pt }</style>
<h1>{{ formula }}</h1>
{% for table in tables %}{{ table | safe }}{% endfor %}
{% for name, png in plots %}<img alt="{{ name }}" src="data:image/png;base64,{{ png }}">{% endfor %}"""


def tables(data: pd.DataFrame, fit: Any, rows: pd.DataFrame) -> list[str]:
    slopes = fit.model.exog[:, 1:]
    inflation = np.linalg.inv(np.atleast_2d(np.corrcoef(slopes.T))).diagonal()
    tests = {
        "Breusch–Pagan p": diagnostic.het_breuschpagan(fit.resid, fit.model.exog)[1],
        "Jarque–Bera p": stattools.jarque_bera(fit.resid)[1],
        "Durbin–Watson": stattools.durbin_watson(fit.resid),
    }
    frames = (
        data.describe().T,
        pd.DataFrame({"VIF": inflation}, index=fit.params.index[1:]),
        pd.Series(tests).to_frame("value"),
        rows.nlargest(10, "Cook"),
    )
    return [fit.summary().as_html(), *(frame.round(4).to_html() for frame in frames)]


def plots(fit: Any, rows: pd.DataFrame) -> Iterator[tuple[str, str]]:
    normal = stats.norm.ppf(np.linspace(0, 1, len(rows) + 2)[1:-1])
    limits = fit.conf_int().iloc[1:]
    dots = {"marker": ".", "linestyle": "", "alpha": 0.5, "markeredgewidth": 0}  # edges are slow to draw
    drawings = {
        "Observed against fitted": lambda: plt.plot(rows.fitted, rows.fitted + rows.residual, **dots),
        "Residuals": lambda: plt.plot(rows.fitted, rows.residual, **dots),
        "Q–Q": lambda: plt.plot(normal, np.sort(rows.standardised), **dots),
        "Spread": lambda: plt.plot(rows.fitted, rows.standardised.abs() ** 0.5, **dots),
        "Leverage": lambda: plt.plot(rows.leverage, rows.standardised, **dots),
        "Histogram": lambda: plt.hist(rows.residual, 30),
        "Coefficients": lambda: plt.hlines(limits.index, limits[0], limits[1]),
    }
    for name, draw in drawings.items():
        plt.figure(figsize=(3.4, 2.4), layout="tight")
        draw()
        plt.title(name)
        plt.savefig(png := io.BytesIO(), dpi=200)
        plt.close()
        yield name, base64.b64encode(png.getvalue()).decode()


def main(path: str, formula: str, folder: str, format: str) -> None:
    plt.switch_backend("agg")
    data = pd.read_csv(path)
    fit = smf.ols(formula, data).fit()
    measures = fit.get_influence()
    rows = pd.DataFrame({"fitted": fit.fittedvalues, "residual": fit.resid}).assign(
        standardised=measures.resid_studentized_internal,
        leverage=measures.hat_matrix_diag,
        Cook=measures.cooks_distance[0],
    )
    template = jinja2.Template(PAGE, autoescape=True)
    html = template.render(formula=formula, tables=tables(data, fit, rows), plots=plots(fit, rows))
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "report.html").write_text(html, encoding="utf-8")
    if format == "pdf":
        import weasyprint

        weasyprint.HTML(string=html).write_pdf(Path(folder, "report.pdf"))


if __name__ == "__main__":
    main(*sys.argv[1:])
