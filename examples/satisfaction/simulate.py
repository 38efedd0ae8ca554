"""Write the made-up survey that this example reads. No real guest answered it."""

from pathlib import Path

import numpy as np
import polars as pl

SCALE = np.array(["Very dissatisfied", "Dissatisfied", "Neutral", "Satisfied", "Very satisfied"])
# Each item's weight in the overall answer, and the share of guests who skip it.
ITEMS = {
    "cleanliness": (0.42, 0.01),
    "staff": (0.40, 0.02),
    "bed": (0.22, 0.02),
    "quiet": (0.20, 0.03),
    "breakfast": (0.12, 0.09),
    "location": (0.08, 0.02),
    "check_in": (0.0, 0.03),
    "wifi": (0.0, 0.07),
}


def survey(rng: np.random.Generator, n: int = 1200) -> pl.DataFrame:
    mood = rng.normal(size=n)  # it colours every answer, so the items go together
    scores = {name: (3.6 + 0.4 * mood + rng.normal(0, 0.95, n)).round().clip(1, 5) for name in ITEMS}
    wait, trip = rng.gamma(3, 3, n).round(), rng.choice(3, n, p=[0.5, 0.3, 0.2])
    overall = 3.75 + sum(weight * (scores[name] - 3.6) for name, (weight, _) in ITEMS.items()) * 0.6
    overall += -0.025 * wait + np.array([0, -0.15, 0.1])[trip] + rng.normal(0, 0.55, n)
    overall = overall.round().clip(1, 5)

    def worded(values: np.ndarray, skipping: float | np.ndarray) -> pl.Series:
        return pl.Series(SCALE[values.astype(int) - 1]).scatter(
            np.flatnonzero(rng.random(n) < skipping), None
        )

    haste = np.where(overall <= 2, 2.0, 1.0)  # unhappy guests skip more questions
    return pl.DataFrame(
        {
            "trip": np.array(["Leisure", "Business", "Family"])[trip],
            "wait_minutes": wait.astype(int),
            **{name: worded(scores[name], skipped * haste) for name, (_, skipped) in ITEMS.items()},
            "overall": worded(overall, 0.01),
        }
    )


if __name__ == "__main__":
    survey(np.random.default_rng(19)).write_csv(Path(__file__).with_name("guests.csv"))
