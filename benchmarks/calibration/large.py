"""Tables larger than the sample that searches use, where the sample alone would give the wrong verdict."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from numpy.random import Generator

from benchmarks.calibration.trials import estimated
from reportgen.data.store import Array
from reportgen.results.judge import judge
from reportgen.results.judgement import Judgement

ROWS = 250_000
_BAD_SHARE = 0.012  # 3,000 of the rows


def _judged(columns: Mapping[str, Array], **keys: Any) -> Judgement:
    return judge(estimated({"response": "y", "predictors": ["x"], **keys}, columns))


def _faintly_confounded(rng: Generator, n: int) -> Mapping[str, Array]:
    """The link is nine standard errors in the table, and so too faint for a sample."""
    z = rng.normal(size=n)
    return {"z": z, "x": rng.normal(size=n) + 9 * math.sqrt(2 / n) * z, "y": z + rng.normal(size=n)}


def declared_confounder(rng: Generator, n: int) -> bool:
    return _judged(_faintly_confounded(rng, n), study={"confounders": ["z"]}).verdict != "usable"


def unused_confounder(rng: Generator, n: int) -> bool:
    return "hidden_variable" in [finding.code for finding in _judged(_faintly_confounded(rng, n)).warnings]


def freak_row(rng: Generator, n: int) -> bool:
    """It holds a tenth of the weight in the slope of the table, and would hold most of it in a sample."""
    x = rng.normal(size=n)
    y = 0.5 * x + rng.normal(size=n)
    row = rng.integers(n)
    x[row], y[row] = math.sqrt(n / 9), -0.5 * math.sqrt(n / 9)
    found = _judged({"x": x, "y": y})
    return found.verdict != "unreliable" and any(finding.rows[:1] == (row + 1,) for finding in found.findings)


def bad_rows(rng: Generator, n: int) -> bool:
    x, bad = rng.uniform(0, 10, n), rng.choice(n, round(_BAD_SHARE * n), replace=False)
    y = x + rng.normal(size=n)
    y[bad] += rng.uniform(12, 30, len(bad))
    warnings = _judged({"x": x, "y": y}).warnings
    if len(warnings) != 1 or warnings[0].refit is None:
        return False
    return set(warnings[0].rows) == set((bad + 1).tolist()) and warnings[0].refit.view.n == n - len(bad)


def rare_level(rng: Generator, n: int) -> bool:
    """Twelve rows, one of them far off. It alone is named, and the refit has the other eleven."""
    groups, rare = rng.choice(["a", "b"], n), rng.choice(n, 12, replace=False)
    groups[rare] = "c"
    y = 4 * (groups == "c") + rng.normal(size=n)
    y[rare[0]] += 120
    warnings = _judged({"x": groups, "y": y}).warnings
    if not warnings or warnings[0].rows != (rare[0] + 1,) or warnings[0].refit is None:
        return False
    level = warnings[0].refit.view.coefficients(hiding=())["x[c]"]
    return math.isclose(level.value, y[rare[1:]].mean() - y[groups == "a"].mean())


FAULTS: Mapping[str, Callable[[Generator, int], bool]] = {
    "A faint link that a declared confounder removes is not `usable`": declared_confounder,
    "The same confounder, undeclared, is named": unused_confounder,
    "A real link beside one freak row is not `unreliable`, and the row is named": freak_row,
    "3,000 bad rows are counted exactly, and no others": bad_rows,
    "A rare level keeps its other rows when its outlier is named": rare_level,
}
