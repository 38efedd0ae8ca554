"""Writes the simulated data of these examples again, the same on every run."""

from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent


def houses(rng: np.random.Generator, n: int = 240) -> pl.DataFrame:
    district = rng.choice(3, n)
    area = np.exp(rng.normal(4.5 + 0.08 * district, 0.28)).round()
    age, station = rng.integers(1, 90, n), rng.gamma(4, 0.5, n).round(1)
    level = 8.9 + 0.8 * np.log(area) - 0.002 * age - 0.04 * station + np.array([0, -0.12, 0.1])[district]
    price = np.exp(rng.normal(level, 0.13)).round(-3).astype(int)
    names = np.array(["Centre", "Hillside", "Riverside"])[district]
    return pl.DataFrame(
        {"price": price, "floor_area": area.astype(int), "age": age, "station_km": station, "district": names}
    )


def classes(rng: np.random.Generator, n: int = 96) -> pl.DataFrame:
    method = np.arange(n) % 3
    before = rng.normal(np.array([62, 55, 58])[method], 9).round()
    after = rng.normal(20 + 0.7 * before + np.array([0, 6.5, 2])[method], 5).round(1)
    names = np.array(["Lezione", "Laboratorio", "Online"])[method]
    return pl.DataFrame({"metodo": names, "iniziale": before.astype(int), "finale": after})


def beach(rng: np.random.Generator, n: int = 120) -> pl.DataFrame:
    temperature = rng.normal(26, 4, n).round(1)
    sold = rng.normal(30 * temperature - 250, 70).round().astype(int)
    rescues = rng.normal(0.9 * temperature - 8, 2.4).round().astype(int)
    return pl.DataFrame({"ice_creams": sold, "rescues": rescues, "temperature": temperature})


def trial(rng: np.random.Generator, n: int = 140) -> pl.DataFrame:
    treated, before = rng.permutation(n) % 2, rng.normal(152, 11, n).round()
    after = rng.normal(40 + 0.72 * before - 7.5 * treated, 7).round()
    arms = np.array(["placebo", "new drug"])[treated]
    return pl.DataFrame(
        {"treatment": arms, "pressure_before": before.astype(int), "pressure_after": after.astype(int)}
    )


def grip(rng: np.random.Generator, n: int = 60) -> pl.DataFrame:
    strength = rng.normal(36, 8, n)
    first, second = rng.normal(strength, 2).round(1), rng.normal(strength + 1.1, 2).round(1)
    return pl.DataFrame({"first": first, "second": second})


def subscribers(rng: np.random.Generator, n: int = 2400) -> pl.DataFrame:
    contract = rng.choice(3, n, p=[0.55, 0.25, 0.2])
    tenure = np.minimum(rng.gamma(1.6 + contract, 11), 72).round() + 1
    bill = rng.normal(62, 18, n).clip(18, 120).round(2)
    index = -0.9 + np.array([0, -1.0, -1.9])[contract] - 0.03 * tenure + 0.018 * bill
    left = np.where(rng.logistic(size=n) < index, "Yes", "No")
    names = np.array(["Monthly", "One year", "Two year"])[contract]
    numbers = [f"S{number}" for number in range(10_001, 10_001 + n)]
    return pl.DataFrame(
        {
            "subscriber": numbers,
            "contract": names,
            "tenure_months": tenure.astype(int),
            "bill": bill,
            "left": left,
        }
    )


def visits(rng: np.random.Generator, days: int = 21) -> pl.DataFrame:
    is_new, visitors = np.tile([0, 1], days), rng.poisson(640, 2 * days)
    dates = np.datetime64("2025-03-03") + np.repeat(np.arange(days), 2)
    orders = rng.binomial(visitors, np.where(is_new, 0.049, 0.04))
    pages = np.array(["old page", "new page"])[is_new]
    return pl.DataFrame({"day": dates, "page": pages, "visitors": visitors, "orders": orders})


def policies(rng: np.random.Generator, n: int = 3000) -> pl.DataFrame:
    area, age = rng.choice(3, n), rng.integers(19, 80, n)
    years = rng.uniform(0.2, 4, n).round(2)
    rate = np.exp(-1.3 - 0.018 * age + np.array([0.55, 0.2, 0])[area]) * rng.gamma(1.2, 1 / 1.2, n)
    names = np.array(["City", "Town", "Country"])[area]
    return pl.DataFrame({"area": names, "age": age, "years": years, "claims": rng.poisson(rate * years)})


def stores(rng: np.random.Generator, count: int = 40, weeks: int = 26) -> pl.DataFrame:
    store, week = np.divmod(np.arange(count * weeks), weeks)
    wealth, season = rng.normal(size=count), np.cumsum(rng.normal(0, 0.03, weeks))
    price = (4 * np.exp(0.1 * wealth[store] + rng.normal(0, 0.06, len(store)))).round(2)
    on_display = rng.random(len(store)) < 0.2
    level = 7.6 + (0.35 * wealth + rng.normal(0, 0.2, count))[store] + season[week]
    sold = np.exp(rng.normal(level - 1.4 * np.log(price) + 0.12 * on_display, 0.08)).round().astype(int)
    return pl.DataFrame(
        {
            "store": [f"S{number + 1:02}" for number in store],
            "week": np.datetime64("2025-01-06") + 7 * week,
            "price": price,
            "display": np.where(on_display, "front", "aisle"),
            "packs": sold,
        }
    )


def pupils(rng: np.random.Generator, count: int = 36) -> pl.DataFrame:
    school = np.repeat(np.arange(count), rng.integers(8, 45, count))
    before = rng.normal(rng.normal(60, 3, count)[school], 10).round()
    after = rng.normal(22 + 0.62 * before + rng.normal(0, 3.5, count)[school], 7).round()
    names = [f"School {number + 1}" for number in school]
    return pl.DataFrame({"school": names, "entry_score": before.astype(int), "exit_score": after.astype(int)})


if __name__ == "__main__":
    houses(np.random.default_rng(1)).write_csv(HERE / "house_prices/houses.csv")
    classes(np.random.default_rng(2)).write_csv(
        HERE / "teaching/classi.csv", separator=";", decimal_comma=True
    )
    beach(np.random.default_rng(3)).write_csv(HERE / "ice_cream/beach.csv")
    trial(np.random.default_rng(4)).write_csv(HERE / "experiment/trial.csv")
    grip(np.random.default_rng(5)).write_csv(HERE / "test_retest/grip.csv")
    subscribers(np.random.default_rng(6)).write_csv(HERE / "churn/subscribers.csv")
    visits(np.random.default_rng(7)).write_csv(HERE / "ab_test/visits.csv")
    policies(np.random.default_rng(8)).write_csv(HERE / "claims/policies.csv")
    stores(np.random.default_rng(9)).write_csv(HERE / "stores/sales.csv")
    pupils(np.random.default_rng(10)).write_csv(HERE / "schools/pupils.csv")
