"""Write the made-up table that this example reads. No real store is in it.

Of 30 stores, 12 get self-checkouts in three waves. The gain in sales builds up to 6% over six weeks.
"""

import csv
import math
import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

FIRST_WEEK = date(2025, 1, 6)
STORES, WEEKS = 30, 32
STARTS = (12, 16, 20) * 4
GAIN, WEEKS_TO_BUILD = 0.06, 6
CARRIED_OVER = 0.6  # of a week's error, to the next


def store_weeks() -> Iterator[list[object]]:
    draw = random.Random(1)
    common = [0.003 * week + draw.gauss(0, 0.02) for week in range(WEEKS)]
    for store in range(STORES):
        start = STARTS[store] if store < len(STARTS) else WEEKS
        size, error = draw.gauss(10.6 if start < WEEKS else 10.4, 0.2), draw.gauss(0, 0.025)
        for week in range(WEEKS):
            error = CARRIED_OVER * error + draw.gauss(0, 0.02)
            discount = draw.choice([0, 0, 5, 10])
            gain = GAIN * min(max(week - start + 1, 0) / WEEKS_TO_BUILD, 1)
            sales = round(math.exp(size + common[week] + 0.004 * discount + gain + error))
            is_on = "yes" if week >= start else "no"
            yield [f"S{store + 1:02}", FIRST_WEEK + timedelta(weeks=week), is_on, discount, sales]


if __name__ == "__main__":
    with Path(__file__).with_name("stores.csv").open("w", encoding="utf-8", newline="") as file:
        header = ["store", "week", "self_checkout", "discount", "sales"]
        csv.writer(file, lineterminator="\n").writerows([header, *store_weeks()])
