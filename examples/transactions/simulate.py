"""Writes this example's simulated files. Each 10 vouchers per 100 orders add €1.50 to the average order."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
WEEKS = 52

rng = np.random.default_rng(11)
orders, campaigns, total = [], ["week,vouchers,rainy_days"], 0.0
for week in (date(2024, 1, 1) + timedelta(weeks=i) for i in range(WEEKS)):
    count, vouchers = rng.poisson(45), int(rng.integers(2, 36))
    campaigns.append(f"{week},{vouchers},{rng.binomial(7, 0.3)}")
    usual = 30 + 0.15 * 100 * vouchers / count + rng.normal(0, 1)
    for day in np.sort(rng.integers(0, 7, count)):
        paid = round(rng.gamma(9, usual / 9), 2)
        total += paid
        orders.append(f"{len(orders) + 1:05};{week + timedelta(int(day)):%d/%m/%Y};€ {paid:.2f}")

# As a till exports it: a title, semicolons, decimal commas and a total.
lines = ["Simulated till export", "", "receipt;day;paid", *orders, f"Total;;€ {total:.2f}"]
(HERE / "orders.csv").write_text("\n".join(lines).replace(".", ",") + "\n", encoding="utf-8")
(HERE / "campaigns.csv").write_text("\n".join(campaigns) + "\n", encoding="utf-8")
