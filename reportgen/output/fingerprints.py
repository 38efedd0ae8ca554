"""Fingerprints tell reportgen's files from others, and one analysis's files from another's."""

import hashlib
import io
import re
import zipfile
import zlib
from contextlib import suppress

from msgspec.structs import replace

from reportgen.data.bind.fingerprint import values_sha256
from reportgen.results.result import Result
from reportgen.spec.record import recorded
from reportgen.version import __version__

_PREFIX = "reportgen:"
NO_ANALYSIS = _PREFIX + 16 * "0"  # for an index
_COMMENTS = {".html": "<!-- {} -->\n", ".xml": "<!-- {} -->\n", ".md": "\n[//]: # ({})\n"}
# A file that has no fingerprint, or lost it in an editor, still names the program that made it.
_SIGNATURES = {
    ".html": rb'<meta name="generator" content="reportgen">',
    ".xml": rb'<testsuites [^>]*name="reportgen"',
    ".json": rb'"versions": {\s*"reportgen":',
    ".md": rb"reportgen \d+\.\d.*[0-9a-f]{64}",
    ".docx": rb"reportgen \d+\.\d+\.\d+, python",
    ".xlsx": rb"reportgen:",
    # A CSV has no room for a fingerprint, so it is known by its headings.
    ".csv": rb"\A[^\n]*,pi_low,pi_high(,extrapolation,withheld,withheld_for)?\n",
    ".pdf": rb"/Creator \(reportgen\)",
}
_ZIPPED = {".docx": ("word/document.xml", "docProps/core.xml"), ".xlsx": ("docProps/core.xml",)}
_PDF_OBJECTS = re.compile(rb"/Type /ObjStm[^>]{0,200}>>\s*stream\r?\n")
_MOST_BYTES_UNPACKED = 20_000_000


def fingerprint(result: Result) -> str:
    """Equal for two runs that say the same of the same data, whatever their date, look and formats."""
    table, judgement = result.table, result.judgement
    findings = [(finding.code, finding.severity, finding.acknowledged) for finding in judgement.findings]
    parts = (__version__, recorded(table.shown_spec), table.sha256, table.group, table.dropped, findings)
    planned = values_sha256(table.future, list(table.future.columns)) if table.future else ""
    derived = repr(replace(table.reading.derivation, ingredients={})) if table.reading.derivation else ""
    scored = table.new_rows.sha256 if table.new_rows else ""
    return _PREFIX + hashlib.sha256((repr(parts) + planned + derived + scored).encode()).hexdigest()[:16]


def with_fingerprint(content: bytes, suffix: str, fingerprint: str) -> bytes:
    """With the fingerprint as a comment. JSON, Word and Excel files have a field for it instead."""
    if suffix == ".pdf":
        body, keyword, end = content.rpartition(b"startxref")
        return body + f"%{fingerprint}\n".encode() + keyword + end
    return content + _COMMENTS.get(suffix, "").format(fingerprint).encode()


def read_fingerprint(content: bytes, suffix: str) -> str | None:
    """None for a file that reportgen did not write."""
    text = content + _unpacked(content, suffix)
    if suffix != ".csv" and (found := re.findall(_PREFIX.encode() + rb"[0-9a-f]{16}", text)):
        return str(found[-1].decode())
    return NO_ANALYSIS if re.search(_SIGNATURES[suffix], text) else None


def _unpacked(content: bytes, suffix: str) -> bytes:
    with suppress(zipfile.BadZipFile, KeyError, zlib.error):
        if suffix in _ZIPPED:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return b"".join(archive.open(name).read(_MOST_BYTES_UNPACKED) for name in _ZIPPED[suffix])
        if suffix == ".pdf" and (objects := _PDF_OBJECTS.search(content)):
            return zlib.decompressobj().decompress(content[objects.end() :], _MOST_BYTES_UNPACKED)
    return b""
