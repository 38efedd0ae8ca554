"""The history folder: one JSON file for each run, numbered in order, never edited or removed."""

import re
from pathlib import Path

import msgspec

from reportgen.deliver.names import marked_name
from reportgen.errors import MachineError, SpecError
from reportgen.render.formats import FILE_NAMES
from reportgen.results.history.snapshot import FORMAT_VERSION, History, Snapshot
from reportgen.spec.schema import Spec

_NUMBER = re.compile(r"[0-9]{1,12}(?=-)")
_DECODER = msgspec.json.Decoder(Snapshot)


def history_folder(spec: Spec, folder: Path, group: str | None) -> Path | None:
    """Each group has its own, which stays the same whichever other groups come and go."""
    if spec.history is None:
        return None
    return folder / spec.history / ("" if group is None else marked_name(group))


def read_history(folder: Path | None) -> History | None:
    if folder is None:
        return None
    runs, damaged = [], []
    for path in _entries(folder):
        try:
            run = _DECODER.decode(path.read_bytes())
        except (OSError, ValueError, RecursionError, msgspec.DecodeError):
            run = None
        if run and run.version <= FORMAT_VERSION:
            runs.append(run)
        else:
            damaged.append(path.name)
    return History(tuple(runs), tuple(damaged))


def next_entry(folder: Path, snapshot: Snapshot) -> dict[Path, bytes]:
    """The file that adds this run. Hold the folder from now until it is written."""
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
        raise SpecError(f"The history '{folder}' is not a folder. Name a folder.", ("history",)) from None
    except OSError as error:
        raise MachineError(f"Cannot read the history '{folder}': {error.strerror}.") from None
    ours = (path for path in paths if path.name != FILE_NAMES["json"])
    return sorted(ours, key=lambda path: (_number(path), path.name))


def _number(path: Path) -> int:
    match = _NUMBER.match(path.name)
    return int(match[0]) if match else 0
