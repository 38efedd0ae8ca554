"""A fit and its standard errors by the fastest usual tool, with no checks, pictures or report.

python bare_fits.py logistic|within|random DATA.csv
"""

import sys

import pandas as pd


def logistic(data: pd.DataFrame, numbers: list[str]) -> float:
    import glum

    columns = data[numbers].join(data["g"].astype("category"))
    model = glum.GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True, gradient_tol=1e-8)
    return float(model.fit(columns, data["y"]).std_errors(columns, data["y"], robust=False)[1])


def within(data: pd.DataFrame, numbers: list[str]) -> float:
    import pyfixest

    lean = {"lean": True, "copy_data": False, "store_data": False}
    return float(
        pyfixest.feols(f"y ~ {' + '.join(numbers)} | g", data, vcov={"CRV1": "g"}, **lean).se().iloc[0]
    )


def random(data: pd.DataFrame, numbers: list[str]) -> float:
    import statsmodels.formula.api as smf

    return float(smf.mixedlm(f"y ~ {' + '.join(numbers)}", data, groups="g").fit().bse.iloc[1])


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[2], engine="pyarrow")
    fit = {"logistic": logistic, "within": within, "random": random}[sys.argv[1]]
    print(fit(table, [name for name in table.columns if name.startswith("x")]))
