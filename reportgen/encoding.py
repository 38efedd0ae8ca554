"""Which encoding a text file was saved in."""

from charset_normalizer import from_bytes


def detect_encoding(raw: bytes) -> str | None:
    """The name of the codec, or None for bytes that are not text."""
    # Left unrestricted, the detector misreads short Western European files.
    best = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    return best.encoding if best else None
