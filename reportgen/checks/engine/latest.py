"""The one finding that changes how a run's news, and a forecast, are to be read."""

from collections.abc import Iterable


def has_unusual_latest(warnings: Iterable[str]) -> bool:
    """`warnings` are the codes of findings."""
    return "unusual_latest" in warnings
