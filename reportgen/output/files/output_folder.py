"""Putting one run's files in a folder, so that nothing there contradicts them and nothing is lost."""

import os
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from pathlib import Path

from msgspec import Struct

from reportgen.errors import InputError
from reportgen.messages import Message
from reportgen.output.files.history import next_entry
from reportgen.output.files.inputs import Inputs
from reportgen.output.files.names import EARLIER
from reportgen.output.files.writing import Content, locking_folders, write_files
from reportgen.output.fingerprints import read_fingerprint
from reportgen.output.formats import FILE_NAMES, INDEX_NAMES, PREDICTIONS
from reportgen.results.history.snapshot import Snapshot

_OUR_NAMES = tuple(dict.fromkeys([*FILE_NAMES.values(), PREDICTIONS, *INDEX_NAMES.values()]))
# A user may well have a file of their own with one of these names.
_COMMON_NAMES = ("index.html", "index.pdf", "index.docx", "report.xlsx", "rows.csv", PREDICTIONS)
_MOST_BYTES_READ, _CSV_BYTES_READ = 50_000_000, 1_000_000


class Delivery(Struct, frozen=True):
    """What one run changed in an output folder."""

    written: tuple[Path, ...]
    moved: Mapping[Path, Path]  # each stale file, and where it went


class OutputFolder(Struct, frozen=True):
    """A folder for a report or an index, and the inputs to leave untouched in it."""

    path: Path
    inputs: Inputs

    def check(self, names: Collection[str]) -> None:
        """Refuse to replace an input, or a file with a common name that reportgen did not write."""
        self.inputs.refuse_to_replace(self.path / name for name in names)
        for path in (self.path / name for name in _COMMON_NAMES if name in names):
            if os.path.isfile(path) and not self.holds_ours(path.name):  # noqa: PTH113
                raise InputError(
                    Message(
                        "'{path}' was not written by reportgen, and this run would replace it. Move it, or "
                        "write the reports somewhere else.",
                        path=path,
                    )
                )

    def holds_ours(self, name: str) -> bool:
        """Whether the folder has a file of this name that reportgen wrote."""
        return self._fingerprint(name) is not None

    def publish(
        self,
        contents: Mapping[str, Content],
        fingerprint: str | None = None,
        history: tuple[Path, Snapshot] | None = None,
    ) -> Delivery:
        """Write these files and the history's entry, and move away ours that have another fingerprint."""
        files = {self.path / name: content for name, content in contents.items()}
        with locking_folders([self.path, history[0]] if history else [self.path]):
            self.check(contents)
            moves = {path: _free_place(path) for path in self._stale(contents, fingerprint)}
            # The history goes last: killed before it, the next run tells the news again instead of losing it.
            write_files(files | (next_entry(*history) if history else {}), moves)
        return Delivery(tuple(files), moves)

    def replace_one(self, name: str, content: bytes) -> None:
        """Write one file, and leave the others as they are."""
        with locking_folders([self.path]):
            self.check([name])
            write_files({self.path / name: content})

    def _stale(self, written: Collection[str], fingerprint: str | None) -> Iterator[Path]:
        for name in _OUR_NAMES:
            path = self.path / name
            if name in written or (found := self._fingerprint(name)) is None or self.inputs.role_of(path):
                continue
            if not (self._all_match(fingerprint) if path.suffix == ".csv" else found == fingerprint):
                yield path

    def _all_match(self, fingerprint: str | None) -> bool:
        """A CSV has no fingerprint. The files beside it have its run's, or they would have been moved."""
        found = {self._fingerprint(name) for name in _OUR_NAMES if not name.endswith(".csv")}
        return found - {None} == {fingerprint}

    def _fingerprint(self, name: str) -> str | None:
        path = self.path / name
        try:
            if not path.is_file():
                return None
            with path.open("rb") as file:
                start = file.read(_CSV_BYTES_READ if path.suffix == ".csv" else _MOST_BYTES_READ)
            return read_fingerprint(start, path.suffix)
        except OSError:
            return None


def _free_place(stale: Path) -> Path:
    names = (stale.name if number == 1 else f"{stale.stem}-{number}{stale.suffix}" for number in count(1))
    return next(path for name in names if not os.path.lexists(path := stale.parent / EARLIER / name))
