"""Write the made-up staff list that this example reads. No real person is in it.

Women are paid 5% less than men in the same grade with the same service, and are fewer in the higher grades.
"""

from pathlib import Path

import numpy as np
import polars as pl


def staff(rng: np.random.Generator, n: int = 420) -> pl.DataFrame:
    is_woman, service = rng.random(n) < 0.46, rng.gamma(2.2, 3.6, n).round().clip(0, 32)
    grade = np.digitize(0.07 * service - 0.35 * is_woman + rng.normal(size=n), [-0.1, 0.8, 1.6])
    logs = np.log([31_000, 39_000, 50_000, 66_000])[grade] + 0.009 * service + np.log(0.95) * is_woman
    return pl.DataFrame(
        {
            "employee": [f"E{number:04}" for number in rng.permutation(n) + 1001],
            "sex": np.where(is_woman, "Women", "Men"),
            "grade": np.array(["Assistant", "Associate", "Senior", "Manager"])[grade],
            "service_years": service.astype(int),
            "salary": np.exp(logs + rng.normal(0, 0.06, n)).round(-2).astype(int),
        }
    )


if __name__ == "__main__":
    staff(np.random.default_rng(21)).write_csv(Path(__file__).with_name("staff.csv"))
