from functools import partial

import pytest

from reportgen.data import store
from reportgen.data.readers import text
from tests.data.tables import read


@pytest.fixture
def csv(tmp_path):
    return partial(read, tmp_path / "d.csv")


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a few hundred rows take the road of millions: many chunks, joined, and soon on disk."""
    monkeypatch.setattr(text, "CHUNK_BYTES", 1_500)
    monkeypatch.setattr(text, "_SMALLEST_LAST_CHUNK", 300)
    monkeypatch.setattr(store, "MEMORY_BUDGET_BYTES", 12_000)
    monkeypatch.setattr(store, "_CHUNK_ROWS", 60)
