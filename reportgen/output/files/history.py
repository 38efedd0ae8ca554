"""The history folder: one JSON file for each run, numbered in order, never edited or removed."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import MachineError, SpecError
from reportgen.messages import Message, from_library
from reportgen.output.files.names import hashed_name
from reportgen.output.formats import FILE_NAMES
from reportgen.results.history.snapshot import FORMAT_VERSION, History, Snapshot
from reportgen.spec.load import Origin
from reportgen.spec.schema import Spec

_NUMBER = re.compile(r"[0-9]{1,12}(?=-)")
_DECODER = msgspec.json.Decoder(Snapshot)


class HistoryFolder(Struct, frozen=True):
    """Where a report's runs are kept, and which spec file they are signed with."""

    path: Path
    spec_file: Path | None = None  # None for a spec given as a mapping
    spec_place: str = ""  # a hash of where that file's folder lies, seen from the history

    def signature(self, file_name: str) -> str:
        """What a run stores as `spec_file`, for a spec of this name in the spec's folder."""
        return f"{self.spec_place}-{_hashed(file_name)}"


def history_folder(
    spec: Spec, origin: Origin, group: str | None, question: str | None = None
) -> HistoryFolder | None:
    """None if the spec keeps no history. The subfolder of a question or a group depends only on its name."""
    if spec.history is None:
        return None
    root, folder = origin.folder / spec.history, Path(os.path.realpath(origin.folder))
    # A history at a fixed place outlives the checkouts that use it, so only the folder's name can count.
    place = (
        folder.name if Path(spec.history).is_absolute() else os.path.relpath(folder, os.path.realpath(root))
    )
    path = root.joinpath(*(hashed_name(name) for name in (question, group) if name is not None))
    return HistoryFolder(path, origin.path, _hashed(Path(place).as_posix()))


def read_history(folder: HistoryFolder | None) -> History | None:
    """Every readable run in the folder, of any spec, and the names of the damaged entries."""
    if folder is None:
        return None
    runs, damaged = [], []
    for path in _entries(folder.path):
        try:
            run = _DECODER.decode(path.read_bytes())
        except (OSError, ValueError, RecursionError, msgspec.DecodeError):
            run = None
        if run and run.version <= FORMAT_VERSION:
            runs.append(run)
        else:
            damaged.append(path.name)
    if folder.spec_file is None:
        return History(tuple(runs), tuple(damaged))
    ours = folder.signature(folder.spec_file.name)
    # A spec that is no longer beside this one may be this one, renamed.
    gone = {run.spec_file for run in runs if (run.spec_file or "").startswith(folder.spec_place)} - {ours}
    with suppress(OSError):
        gone -= {folder.signature(path.name) for path in folder.spec_file.parent.iterdir()} if gone else set()
    runs = [replace(run, spec_file=None) if run.spec_file in gone else run for run in runs]
    return History(tuple(runs), tuple(damaged), ours)


def next_entry(folder: Path, snapshot: Snapshot) -> dict[Path, bytes]:
    """The path and content of this run's entry. Keep the folder locked until it is written."""
    # The number sets the order, since clocks jump and SOURCE_DATE_EPOCH stops them.
    number = max(map(_number, _entries(folder)), default=0) + 1
    return {
        folder / f"{number:06}-{snapshot.date:%Y%m%dT%H%M%SZ}.json": msgspec.json.encode(snapshot) + b"\n"
    }


def _entries(folder: Path) -> list[Path]:
    try:
        paths = [
            path for path in folder.iterdir() if path.suffix == ".json" and not path.name.startswith(".")
        ]
    except FileNotFoundError:
        return []
    except NotADirectoryError:
        raise SpecError(
            Message("The history '{folder}' is not a folder. Name a folder.", folder=folder), ("history",)
        ) from None
    except OSError as error:
        raise MachineError(
            Message(
                "Cannot read the history '{folder}': {cause}.",
                folder=folder,
                cause=from_library(error.strerror),
            )
        ) from None
    ours = (path for path in paths if path.name != FILE_NAMES["json"])
    return sorted(ours, key=lambda path: (_number(path), path.name))


def _hashed(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _number(path: Path) -> int:
    match = _NUMBER.match(path.name)
    return int(match[0]) if match else 0
