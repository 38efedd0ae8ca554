"""Folder names for groups: readable, inside the output folder, and distinct on any file system."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

EARLIER = "earlier"  # the subfolder for files that no longer match the report beside them
_LONGEST = 48  # characters, each of up to four bytes
_UNSAFE = re.compile(r"[^\w-]+")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_HASHED = re.compile(r".*-[0-9a-f]{12}", re.IGNORECASE)


def folder_names(names: Sequence[str]) -> dict[str, str]:
    """A folder for each name: the name itself if it is safe and unique, or else `hashed_name`."""
    uses = Counter(map(_folded, names))
    return {
        name: name if _is_plain(name) and uses[_folded(name)] == 1 else hashed_name(name) for name in names
    }


def hashed_name(name: str) -> str:
    """The safe characters of the name, then a hash of the whole name."""
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:12]
    return f"{_safe(name) or 'group'}-{digest}"


def _safe(name: str) -> str:
    return _UNSAFE.sub("-", unicodedata.normalize("NFC", name))[:_LONGEST].strip("-")


def _is_plain(name: str) -> bool:
    words = name.split(" ")
    is_reserved = _WINDOWS_DEVICE.fullmatch(name) or _HASHED.fullmatch(name) or _folded(name) == EARLIER
    return len(name) <= _LONGEST and not is_reserved and all(word and word == _safe(word) for word in words)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).upper().casefold()
