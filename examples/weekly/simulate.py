"""Write the made-up export that this example reads. No real store is in it.

Usage: python simulate.py WEEKS FILE

Earlier weeks stay the same as WEEKS grows. From week 53, advertising goes with twice as much in sales
in the South.
"""

import csv
import random
import sys
from datetime import date, timedelta
from pathlib import Path

FIRST_WEEK = date(2025, 1, 6)
STORES = 4
SALES_PER_EURO = {"East": 2.2, "North": 3.1, "South": 2.6, "West": 0.9}


def main(weeks: int, path: Path) -> None:
    draw = random.Random(1)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["week", "region", "store", "advertising", "price", "sales"])
        for week in range(weeks):
            for region, slope in SALES_PER_EURO.items():
                slope *= 2 if region == "South" and week >= 52 else 1
                for store in range(1, STORES + 1):
                    advertising, price = round(draw.uniform(200, 2000), -1), round(draw.gauss(9.5, 0.6), 2)
                    sales = round(21_000 + slope * advertising - 900 * price + draw.gauss(0, 1100))
                    day = FIRST_WEEK + timedelta(weeks=week)
                    table.writerow([day, region, f"{region} {store}", int(advertising), price, sales])


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
