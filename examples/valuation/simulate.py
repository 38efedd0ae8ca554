"""Write the made-up sales, and the homes to value, that this example reads. No real home is in them."""

from pathlib import Path

import numpy as np
import polars as pl

DISTRICTS = {"Centre": 0.22, "Riverside": 0.1, "Parkside": 0.0, "Outskirts": -0.18}
KINDS = {"Flat": -0.08, "Terraced": 0.0, "Detached": 0.12}


def homes(rng: np.random.Generator, n: int) -> pl.DataFrame:
    kind = rng.choice(3, n, p=[0.35, 0.4, 0.25])
    return pl.DataFrame(
        {
            "floor_area": rng.lognormal(np.log([62, 92, 140])[kind], 0.22).round().astype(int),
            "kind": np.array(list(KINDS))[kind],
            "district": rng.choice(list(DISTRICTS), n),
            "age": rng.integers(0, 90, n),
            "station_km": rng.uniform(0.2, 4, n).round(1),
        }
    )


def sold(rng: np.random.Generator, table: pl.DataFrame) -> pl.DataFrame:
    index = (
        9.2
        + 0.75 * pl.col("floor_area").log()
        + pl.col("kind").replace_strict(KINDS)
        + pl.col("district").replace_strict(DISTRICTS)
        - 0.0015 * pl.col("age")
        - 0.04 * pl.col("station_km")
        + pl.Series(rng.normal(0, 0.09, len(table)))
    )
    return table.with_columns(price=(index.exp() / 500).round().cast(int) * 500)


if __name__ == "__main__":
    folder, rng = Path(__file__).parent, np.random.default_rng(19)
    sold(rng, homes(rng, 600)).write_csv(folder / "sales.csv")
    homes(rng, 40).write_csv(folder / "new_homes.csv")
