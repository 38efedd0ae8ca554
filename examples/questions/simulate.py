"""Write the made-up orders that this example reads. No real order is in them."""

from pathlib import Path

import numpy as np
import polars as pl


def orders(rng: np.random.Generator, n: int = 900) -> pl.DataFrame:
    day = np.datetime64("2025-01-06") + np.sort(rng.integers(0, 180, n))
    courier = rng.choice(3, n, p=[0.45, 0.35, 0.2])
    distance, items = rng.uniform(5, 400, n).round(), rng.integers(1, 9, n)
    discount = rng.choice([0, 5, 10, 15, 20], n)
    hours = 26 + 0.055 * distance + np.array([0, 7, -4])[courier] + rng.normal(0, 6, n)
    value = 38 + 14 * items + 0.6 * discount + rng.normal(0, 11, n)
    is_returned = rng.logistic(size=n) < -4.1 + 0.05 * hours + 0.1 * items
    return pl.DataFrame(
        {
            "day": day,
            "courier": np.array(["Post", "Budget", "Express"])[courier],
            "distance_km": distance.astype(int),
            "items": items,
            "discount": discount,
            "value": value.round(2),
            "delivery_hours": hours.round(1),
            "returned": np.where(is_returned, "Yes", "No"),
        }
    )


if __name__ == "__main__":
    orders(np.random.default_rng(11)).write_csv(Path(__file__).with_name("orders.csv"))
