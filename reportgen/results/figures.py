"""Estimates and tests as results.json holds them."""

from typing import Any

from reportgen.inference.estimates import Estimate, FTest

Json = dict[str, Any]


def estimate_json(estimate: Estimate) -> Json:
    return {
        "estimate": estimate.value,
        "std_error": estimate.std_error,
        "t": estimate.t,
        "p_value": estimate.p_value,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
    }


def test_json(test: FTest) -> Json:
    return {"df": test.df, "f": test.f, "p_value": test.p_value}
