"""Write the made-up export that this example reads, and the plan beside it. No real store is in them.

Usage: python simulate.py WEEKS FILE

Earlier weeks stay the same as WEEKS grows. Sales follow the months of the year, and the advertising of this
week and the last. From week 157, advertising goes with twice as much in sales in the South.
"""

import csv
import random
import sys
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from pathlib import Path

FIRST_WEEK = date(2023, 1, 9)
STORES = 4
WEEKS_PLANNED = 13
SALES_PER_EURO = {"East": 2.2, "North": 3.1, "South": 2.6, "West": 0.9}
CARRIED_OVER = 0.4  # of advertising's effect, to the next week
BY_MONTH = (-1900, -1500, -500, 0, 500, 900, 700, -600, 100, 400, 1500, 3800)
COLUMNS = ["week", "region", "store", "advertising", "price", "sales"]


def store_weeks(weeks: int) -> Iterator[list[object]]:
    draw, spent = random.Random(1), dict[str, int]()
    for week in range(weeks):
        day = FIRST_WEEK + timedelta(weeks=week)
        for region, slope in SALES_PER_EURO.items():
            slope *= 2 if region == "South" and week >= 156 else 1
            for store in (f"{region} {number}" for number in range(1, STORES + 1)):
                advertising, price = int(round(draw.uniform(200, 2000), -1)), round(draw.gauss(9.5, 0.6), 2)
                effect = slope * (advertising + CARRIED_OVER * spent.get(store, advertising))
                sales = 20_000 + effect - 900 * price + BY_MONTH[day.month - 1] + draw.gauss(0, 1100)
                spent[store] = advertising
                yield [day, region, store, advertising, price, round(sales)]


def write(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def main(weeks: int, path: Path) -> None:
    rows, sold = list(store_weeks(weeks + WEEKS_PLANNED)), weeks * STORES * len(SALES_PER_EURO)
    write(path, [COLUMNS, *rows[:sold]])
    write(path.with_name("plan.csv"), [COLUMNS[:-1], *(row[:-1] for row in rows[sold:])])


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
