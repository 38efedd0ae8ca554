"""What every table of the benchmark does: seed its runs, estimate a study, and count."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.random import Generator

from reportgen.data.load import load
from reportgen.inference.estimation import Estimation, estimate
from reportgen.spec.schema import Spec

Row = tuple[str, ...]


def generators(name: str, count: int, seed: int) -> Iterator[Generator]:
    """One for each run, so that no run's draws depend on another's."""
    return (np.random.default_rng([seed, zlib.crc32(name.encode()), index]) for index in range(count))


def estimated(spec: Mapping[str, Any], columns: Mapping[str, Any]) -> Estimation:
    return estimate(load(msgspec.convert(spec, Spec), Path(), pl.DataFrame(dict(columns), nan_to_null=True)))


def share(hits: Iterable[float]) -> str:
    return f"{np.mean(list(hits)):.1%}"
