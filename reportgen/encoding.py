"""Which encoding a text file was saved in."""

from charset_normalizer import from_bytes

# Left unrestricted, the detector misreads short Western European files. Its ranking can do so
# too, by taking a UTF-8 "€" for three Windows letters, so the strictest codec that fits wins.
_CODECS = ["utf_8", "utf_16", "cp1252", "mac_roman"]


def detect_encoding(raw: bytes) -> str | None:
    """The name of the codec, or None for bytes that are not text."""
    matches = from_bytes(raw, cp_isolation=_CODECS, threshold=100.0, preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=_CODECS.index, default=None)
