"""Print the calibration figures as Markdown tables: python -m benchmarks.calibration"""

import argparse
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.calibration import large, scenarios, seasons
from benchmarks.calibration.classics import classics
from benchmarks.calibration.events import event_alarms, event_coverage, event_problems
from benchmarks.calibration.measure import runs
from benchmarks.calibration.problems import PROBLEMS
from benchmarks.calibration.trials import Row, share


def alarms(kinds: Mapping[str, scenarios.Scenario], count: int, seed: int) -> Iterator[Row]:
    yield "Data", "Runs", "With a warning", "Leading warnings"
    everything = []
    for name, scenario in kinds.items():
        found = [run.warnings() for run in runs(name, scenario, count, seed)]
        leading = Counter(codes[0] for codes in found if codes).most_common(3)
        yield name, str(count), share(map(bool, found)), ", ".join(f"`{code}` {n}" for code, n in leading)
        everything += found
    yield "All", str(len(everything)), share(map(bool, everything)), ""


def single(rows: tuple[int, int], count: int, seed: int) -> Iterator[Row]:
    yield "Planted", "Runs", "Named", "Listed first", "First instead"
    named, first = [], []
    for code in PROBLEMS:
        scenario = partial(scenarios.planted, codes=(code,), rows=rows)
        leads = []
        for run in runs(code, scenario, count, seed):
            codes = run.named()
            named.append(code in codes)
            leads.append(codes[0] if codes else "nothing")
        first += [lead == code for lead in leads]
        rivals = Counter(lead for lead in leads if lead != code).most_common(2)
        instead = ", ".join(f"{lead} {n}" for lead, n in rivals)
        yield f"`{code}`", str(count), share(named[-count:]), share(first[-count:]), instead
    yield "All", str(len(named)), share(named), share(first), ""


def pairs(count: int, seed: int) -> Iterator[Row]:
    yield "Planted", "Runs", "Both named"
    both = []
    for pair in scenarios.PAIRS:
        name, scenario = f"`{pair[0]}` and `{pair[1]}`", partial(scenarios.planted, codes=pair)
        both += [set(pair) <= set(run.named()) for run in runs(name, scenario, count, seed)]
        yield name, str(count), share(both[-count:])
    yield "All", str(len(both)), share(both)


def coverage(count: int, seed: int) -> Iterator[Row]:
    yield "Data", "Runs", "Slope held", "Stayed classical", "New case held, low x", "High x"
    for name, scenario in scenarios.COVERAGE.items():
        figures = [
            (
                run.holds_the_slope(),
                run.estimation.inference.covariance_type.kind == "classical",
                *run.cases_held(),
            )
            for run in runs(name, scenario, count, seed)
        ]
        yield name, str(count), *map(share, zip(*figures, strict=True))


def large_tables(count: int, seed: int) -> Iterator[Row]:
    yield f"At {large.ROWS:,} rows", "Runs", "Right"
    for name, is_right in large.FAULTS.items():
        right = sum(is_right(np.random.default_rng([seed, index]), large.ROWS) for index in range(count))
        yield name, str(count), str(right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=250, help="for each planted problem; others scale with it"
    )
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="the names of the tables to print")
    options = parser.parse_args()
    count, seed = options.runs, options.seed
    tables = {
        "clean": alarms(scenarios.HARMLESS, 4 * count, seed),
        "faint": alarms(scenarios.FAINT, max(count // 2, 1), seed),
        "borderline": alarms(scenarios.BORDERLINE, count, seed),
        "single": single((60, 20_000), count, seed),
        "small": single((20, 59), count, seed),
        "pairs": pairs(max(count // 2, 1), seed),
        "coverage": coverage(8 * count, seed),
        "large": large_tables(20, seed),
        "event_alarms": event_alarms(count, seed),
        "event_coverage": event_coverage(count, seed),
        "event_problems": event_problems(max(count // 4, 1), seed),
        "seasons": seasons.named(count, seed),
        "latest": seasons.latest(count, seed),
        "series_alarms": seasons.alarms(count, seed),
        "classics": classics(),
    }
    for name in options.only or tables:
        header = next(tables[name])
        print(f"\n## {name}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
        for row in tables[name]:
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
