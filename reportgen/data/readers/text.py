"""A text file, gzipped or not, as chunks of whole lines in UTF-8."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from reportgen.data.source import Request
from reportgen.encoding import detect_encoding
from reportgen.errors import DataError, SpecError

CHUNK_BYTES = 4 << 20
_SMALLEST_LAST_CHUNK = 1 << 16  # so that the notes under a table share a chunk with its last rows
_MOST_LINES_HELD_BACK = 200
_ENCODING_HINT = "name its encoding under 'data', such as `encoding: cp1250` or `encoding: mac_roman`"


class TextFile:
    def __init__(self, path: Path, request: Request) -> None:
        self._path = path
        file = request.resources.enter_context(path.open("rb"))
        self._file: BufferedIOBase = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        self._ahead = self._read(_SMALLEST_LAST_CHUNK)
        self._first, self._ended = self._next_bytes(CHUNK_BYTES)
        # A character cut in two would spoil the detection. UTF-16 must keep an even length.
        whole = self._first if self._ended or b"\0" in self._first else self._first.rpartition(b"\n")[0]
        self.encoding = _codec(request.options.encoding or detect_encoding(whole or self._first), path)

    def chunks(self) -> Iterator[tuple[bytes, bool]]:
        """Each chunk, with every line ended by a line feed, and whether it is the last."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        raw, ended, held, is_first = self._first, self._ended, b"", True
        self._first = b""
        while True:
            try:
                text = held + decoder.decode(raw, ended).encode()
            except UnicodeError:
                raise DataError(
                    f"{self._path}: Part of this file is not {self.encoding} text. "
                    f"Save it as UTF-8, or {_ENCODING_HINT}."
                ) from None
            if is_first:
                text, is_first = text.removeprefix(codecs.BOM_UTF8), False
            if b"\0" in text:
                raise _not_text(self._path)
            if ended:
                yield _with_line_feeds(text.rstrip(b"\x1a\r\n") + b"\n"), True
                return
            end = _end_of_whole_rows(text)
            held = text[end:]
            if end:
                yield _with_line_feeds(text[:end]), False
            raw, ended = self._next_bytes(max(CHUNK_BYTES, len(held)))  # JSON may be one long line

    def _next_bytes(self, size: int) -> tuple[bytes, bool]:
        raw = self._ahead + self._read(size) if len(self._ahead) == _SMALLEST_LAST_CHUNK else self._ahead
        self._ahead = self._read(_SMALLEST_LAST_CHUNK)
        ended = len(self._ahead) < _SMALLEST_LAST_CHUNK
        return (raw + self._ahead if ended else raw), ended

    def _read(self, size: int) -> bytes:
        try:
            return self._file.read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise DataError(f"{self._path}: The gzip file is damaged or cut short. Fetch it again.") from None


def _codec(name: str | None, path: Path) -> str:
    if name is None:
        raise _not_text(path)
    try:
        "".encode(name)  # unlike a look-up, this refuses codecs that are not for text
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise SpecError(
            f"There is no encoding '{name}'. Usual ones are utf-8, utf-16, cp1252 and mac_roman.",
            ("data", "encoding"),
        ) from None


def _not_text(path: Path) -> DataError:
    return DataError(
        f"{path}: This is not text, nor another format that reportgen reads. "
        f"Export it as CSV or, if it is text, {_ENCODING_HINT}."
    )


def _with_line_feeds(text: bytes) -> bytes:
    if b"\r" not in text:
        return text
    characters = np.frombuffer(text, np.uint8)
    if not text.endswith(b"\r") and (characters[1:][characters[:-1] == ord("\r")] == ord("\n")).all():
        return text.replace(b"\r", b"")  # several times as fast as replacing the pair
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _end_of_whole_rows(text: bytes) -> int:
    """Just past the last line end that is outside quotes."""

    def line_start(before: int) -> int:
        return (text.rfind(b"\n", 0, before) + 1) or (text.rfind(b"\r", 0, before) + 1)

    last = end = line_start(len(text) - 1)  # the very last byte could be half of a CR LF
    quotes = text.count(b'"', 0, end) if b'"' in text else 0
    for _ in range(_MOST_LINES_HELD_BACK):
        if quotes % 2 == 0 and (end or not last):
            return end
        earlier = line_start(max(text.rfind(b'"', 0, end), 0))
        quotes, end = quotes - text.count(b'"', earlier, end), earlier
    return last  # inch marks, which come in no pairs
