"""A text file, gzipped or not, as chunks of whole lines in UTF-8."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from reportgen import limits
from reportgen.data.readers.garbled import is_garbled
from reportgen.data.readers.source import SourceRequest
from reportgen.encoding import detect_encoding
from reportgen.errors import DataError, SpecError
from reportgen.messages import Message

CHUNK_BYTES = 4 << 20
_SMALLEST_LAST_CHUNK = 1 << 16  # so that the notes under a table share a chunk with its last rows
_MOST_LINES_HELD_BACK = 200
_ENCODING_HINT = Message(
    "name its encoding under 'data', such as `encoding: cp1250` or `encoding: mac_roman`"
)
# Zero bytes pad the cells of some exports. In a first line, or among other control codes, they are no text.
_BINARY = re.compile(rb"\A[^\n\r]*\0|[\x01-\x08]")
_ZEROS_IN_A_WORD = re.compile(rb"(?<=[\w.-])\0+(?=[\w.])")


class TextFile:
    def __init__(self, path: Path, request: SourceRequest, longest_line: int | None = None) -> None:
        self._path, self._longest_line = path, longest_line or limits.LINE_BYTES
        file = request.resources.enter_context(path.open("rb"))
        self._file: BufferedIOBase = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        self._ahead = self._read(CHUNK_BYTES)
        self._first, self._ended = self._next_bytes()
        # A character cut in two would spoil the detection. UTF-16 must keep an even length.
        is_whole = self._ended or self._first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        start = self._first if is_whole else self._first[: _last_line_end(self._first) or None]
        self.encoding = _codec(request.options.encoding or detect_encoding(start), path)
        if not request.options.encoding and is_garbled(start, self.encoding):
            if _BINARY.search(start):
                raise _not_text(path)
            raise DataError(
                Message(
                    "{path}: This is neither UTF-8 nor Western European text, so its letters would be "
                    "garbled. Save it as UTF-8, or name its encoding under 'data', such as `encoding: "
                    "cp1251` for Cyrillic, `cp1253` for Greek or `cp932` for Japanese. If it is Western "
                    "European, `cp1252`.",
                    path=path,
                ),
                ("data", "encoding"),
            )

    def chunks(self) -> Iterator[tuple[bytes, bool]]:
        """Each chunk, with every line ended by a line feed, and whether it is the last."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        raw, ended, is_first = self._first, self._ended, True
        held: list[bytes] = []
        self._first = b""
        while True:
            try:
                text = decoder.decode(raw, ended).encode()
            except UnicodeError:
                raise DataError(
                    Message(
                        "{path}: Part of this file is not {encoding} text. Save it as UTF-8, or "
                        "{encoding_hint}.",
                        path=self._path,
                        encoding=self.encoding,
                        encoding_hint=_ENCODING_HINT,
                    )
                ) from None
            if is_first and b"\0" in text and _BINARY.search(text):
                raise _not_text(self._path)
            held.append(text.removeprefix(codecs.BOM_UTF8) if is_first else text)
            is_first = False
            if ended:
                yield _plain(b"".join(held).rstrip(b"\x1a\r\n\0") + b"\n"), True
                return
            if _last_line_end(text):
                text = b"".join(held)
                end = _end_of_whole_rows(text)
                held = [text[end:]]
                if end:
                    yield _plain(text[:end]), False
            if sum(map(len, held)) > self._longest_line:
                raise DataError(
                    Message(
                        "{path}: A line is longer than the limit of {limit} MiB. Export the table again, "
                        "with each row on a line of its own.",
                        path=self._path,
                        limit=self._longest_line >> 20,
                    )
                )
            raw, ended = self._next_bytes()

    def _next_bytes(self) -> tuple[bytes, bool]:
        raw, self._ahead = self._ahead, self._read(CHUNK_BYTES)
        ended = len(self._ahead) < _SMALLEST_LAST_CHUNK
        return (raw + self._ahead if ended else raw), ended

    def _read(self, size: int) -> bytes:
        try:
            return self._file.read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise DataError(
                Message("{path}: The gzip file is damaged or cut short. Fetch it again.", path=self._path)
            ) from None


def _codec(name: str | None, path: Path) -> str:
    if name is None:
        raise _not_text(path)
    try:
        "".encode(name)  # unlike a look-up, this refuses codecs that are not for text
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise SpecError(
            Message(
                "There is no encoding '{name}'. Usual ones are utf-8, utf-16, cp1252 and mac_roman.",
                name=name,
            ),
            ("data", "encoding"),
        ) from None


def _not_text(path: Path) -> DataError:
    return DataError(
        Message(
            "{path}: This is not text, nor another format that reportgen reads. Export it as CSV or, if it "
            "is text, {encoding_hint}.",
            path=path,
            encoding_hint=_ENCODING_HINT,
        )
    )


def _last_line_end(text: bytes, before: int | None = None) -> int:
    """Just past it, or 0."""
    return (text.rfind(b"\n", 0, before) + 1) or (text.rfind(b"\r", 0, before) + 1)


def _plain(text: bytes) -> bytes:
    if b"\0" in text:  # inside a number they are damage, which must not pass for another number
        text = _ZEROS_IN_A_WORD.sub("␀".encode(), text).replace(b"\0", b"")
    return _with_line_feeds(text)


def _with_line_feeds(text: bytes) -> bytes:
    if b"\r" not in text:
        return text
    characters = np.frombuffer(text, np.uint8)
    if not text.endswith(b"\r") and (characters[1:][characters[:-1] == ord("\r")] == ord("\n")).all():
        return text.replace(b"\r", b"")  # several times as fast as replacing the pair
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _end_of_whole_rows(text: bytes) -> int:
    """Just past the last line end that is outside quotes."""
    last = end = _last_line_end(text, len(text) - 1)  # the very last byte could be half of a CR LF
    quotes = text.count(b'"', 0, end) if b'"' in text else 0
    for _ in range(_MOST_LINES_HELD_BACK):
        if quotes % 2 == 0 and (end or not last):
            return end
        earlier = _last_line_end(text, max(text.rfind(b'"', 0, end), 0))
        quotes, end = quotes - text.count(b'"', earlier, end), earlier
    return last  # inch marks, which come in no pairs
