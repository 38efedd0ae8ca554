"""A mail that some recipient still lacks, and who has it, so that a retry takes up where a run left off."""

import hashlib
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from reportgen.errors import MachineError
from reportgen.messages import Message
from reportgen.output.files.writing import write_files

_FILE_NAME = ".reportgen-outbox"


class Dispatch(msgspec.Struct, frozen=True):
    """It holds no address: the mail has none yet, and those reached are salted hashes."""

    fingerprint: str  # of the reports that it tells of
    attached: tuple[str, ...]
    message: bytes  # empty once everyone has it
    salt: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))
    reached: frozenset[str] = frozenset()

    def has_reached(self, address: str) -> bool:
        return self._hashed(address) in self.reached

    def reaching(self, addresses: Iterable[str]) -> "Dispatch":
        return replace(self, reached=self.reached.union(map(self._hashed, addresses)))

    def _hashed(self, address: str) -> str:
        return hashlib.sha256(f"{self.salt}{address.casefold()}".encode()).hexdigest()


class Outbox:
    """In a report's or an index's folder, which the caller keeps locked."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / _FILE_NAME

    def read(self) -> Dispatch | None:
        try:
            return msgspec.msgpack.decode(self._path.read_bytes(), type=Dispatch)
        except FileNotFoundError:
            return None
        except (OSError, msgspec.DecodeError):
            message = Message(
                "Cannot read '{path}', which says who has had this report. Delete it to mail everyone.",
                path=self._path,
            )
            raise MachineError(message) from None

    def write(self, dispatch: Dispatch) -> None:
        write_files({self._path: msgspec.msgpack.encode(dispatch)})
        with suppress(OSError):  # it holds a copy of a report that may be private
            self._path.chmod(0o600)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
