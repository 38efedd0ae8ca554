"""Real datasets that statsmodels ships, each with a model that one might fit to it."""

from collections.abc import Iterator
from typing import Any

import reportgen

MODELS: tuple[tuple[str, str, list[str], dict[str, Any]], ...] = (
    ("anes96", "selfLR", ["age", "educ"], {}),
    ("cancer", "cancer", ["population"], {}),
    ("ccard", "AVGEXP", ["INCOME", "AGE"], {}),
    ("committee", "BILLS104", ["STAFF", "SIZE"], {}),
    ("copper", "WORLDCONSUMPTION", ["COPPERPRICE"], {"time": "TIME"}),
    # Texas has as many executions as all the other states together.
    ("cpunish", "EXECUTIONS", ["INCOME", "SOUTH"], {"data": {"totals": "none"}}),
    ("elnino", "FEB", ["JAN"], {"time": "YEAR"}),
    ("engel", "foodexp", ["income"], {}),
    ("heart", "survival", ["age"], {}),
    ("longley", "TOTEMP", ["GNP", "GNPDEFL", "UNEMP", "ARMED", "POP", "YEAR"], {}),
    ("macrodata", "realinv", ["pop"], {"time": "year"}),
    ("nile", "volume", ["year"], {"time": "year"}),
    ("randhie", "mdvis", ["disea"], {}),
    ("scotland", "YES", ["COUTAX", "UNEMPF"], {}),
    ("spector", "GRADE", ["GPA"], {}),
    ("star98", "PERMINTE", ["PERBLACK", "PERHISP"], {}),
    ("strikes", "duration", ["iprod"], {}),
)


def classics() -> Iterator[tuple[str, ...]]:
    from statsmodels import datasets  # slow to import, and only this table needs it

    yield "Dataset", "Model", "Verdict", "Warnings"
    for name, response, predictors, more in MODELS:
        table = getattr(datasets, name).load_pandas().data
        report = reportgen.build({"response": response, "predictors": predictors, **more}, data=table)
        warnings = ", ".join(f"`{found.code}`" for found in report.findings if found.severity != "note")
        yield name, f"{response} on {', '.join(predictors)}", report.verdict, warnings
