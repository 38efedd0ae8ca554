"""Numbers such as -999 that stand for a missing value, though nothing declares it."""

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.flaws import Flaw
from reportgen.data.store import Array
from reportgen.messages import Message, joined
from reportgen.spec.write import quoted

_NINES = [10.0**digits - 1 for digits in range(2, 11)]
_SIZES = [
    *(nines - less for nines in _NINES for less in (0, 1, 2)),  # 99, 998, 9997
    *(nines // 9 * digit for nines in _NINES[:6] for digit in (7, 8)),  # 77, 888
    *(float(f"{nines:.0f}.{decimals}") for nines in _NINES[:5] for decimals in (9, 99, 999)),
]
_EXACT = [*_SIZES, *(-size for size in _SIZES), 9, -9, -8, -7, -9.9, -9.99, -999.25, -32768, -32767]
_SINGLES = {float(np.float32(code)): code for code in _EXACT if code % 1 and abs(code) < 1e5}
_CODES = _SINGLES | {code: code for code in _EXACT}
_NEVER_ALONE = (-8, -7)  # codes beside -9, but by themselves as often a week before
_LONGEST_RUN = 4  # of different codes at one end, as in 97, 98, 99
_OFTEN = 3
_LONGEST_SCALE = 5  # beside which 9 is a code


def suspected_codes(values: Array) -> list[float]:
    """The usual codes that recur at either end of these numbers, far from all the rest."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    lows, highs = _codes_leading(distinct), _codes_leading(distinct[::-1])
    found: list[float] = []
    for sign, run, ordered, tally, other_run in (
        (-1, lows, distinct, counts, highs),
        (1, highs, distinct[::-1], counts[::-1], lows),
    ):
        for length in range(run, 0, -1):
            codes, rest = ordered[:length], ordered[length : len(ordered) - other_run]
            recur = len(rest) > 1 and tally[:length].max() > 1
            if recur and sign * codes[-1] > 0 and _is_far(codes[-1], rest, tally[:length].sum()):
                found += codes.tolist()
                break
    return sorted(found)


def undeclared_codes(dataset: Dataset, name: str, is_used: Array) -> Flaw | None:
    """Only a column that ends in a code is held whole and sorted."""
    ends = [
        (np.fmin.reduce(part), np.fmax.reduce(part))
        for run, values in dataset.runs(name)
        if len(part := values if is_used[run].all() else values[is_used[run]])
    ]
    if not ends or _CODES.keys().isdisjoint([np.min(ends), np.max(ends)]):
        return None
    values = dataset[name]
    if not (codes := suspected_codes(values[is_used])):
        return None
    is_code = np.isin(values, codes)
    rest, count = values[is_used & ~is_code], np.count_nonzero(is_used & is_code)

    def explain(cell: str) -> str:
        either, listed = joined(Message(" or "), map(_written, codes)), ", ".join(map(_written, codes))
        return Message(
            "{cell} in column '{name}' looks like a code for a missing value: {count:,} rows hold {either}, "
            "and the rest run from {lowest:g} to {highest:g}. If it is, set 'data.missing': add `missing: "
            "[{listed}]` under 'data'. If it is a real value, add `{quoted}: {{type: number}}` under "
            "'variables'.",
            cell=cell,
            name=name,
            count=count,
            either=either,
            lowest=rest.min(),
            highest=rest.max(),
            listed=listed,
            quoted=quoted(name),
        )

    positions = np.flatnonzero(is_code & is_used)
    return Flaw(positions, [*map(_written, values[positions[:1_000]])], explain, name, scope="used")


def _codes_leading(distinct: Array) -> int:
    """Two values are left, for the rest to have a range."""
    run = distinct[: min(_LONGEST_RUN, max(len(distinct) - 2, 0))].tolist()
    if run and run[0] in _NEVER_ALONE:
        return 0
    return next((i for i, value in enumerate(run) if value not in _CODES), len(run))


def _is_far(code: float, rest: Array, count: int) -> bool:
    """`rest` starts with the value nearest to the code."""
    if code == 9:
        scale = range(int(rest[-1]), int(rest[0]) + 1) if 0 <= rest[-1] <= 1 else ()
        return count >= _OFTEN and rest[0] <= _LONGEST_SCALE and rest[::-1].tolist() == list(scale)
    if code < 0 <= rest[0]:
        return True  # nothing else is negative
    gap, spread = abs(code - rest[0]), abs(rest[0] - rest[-1])
    return bool(gap > (1 if count >= _OFTEN else 2) * spread)


def _written(code: float) -> str:
    return f"{_CODES[code]:.12g}"
