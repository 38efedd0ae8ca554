"""Which encoding a text file was saved in."""

from charset_normalizer import from_bytes

# No detector tells 8-bit code pages apart on a table of numbers with a few accented words, and its
# scores take a UTF-8 "€" for three Windows letters. So it gets few codecs, and nothing to score.
_CODECS = ["utf_8", "utf_16", "cp1252", "mac_roman"]


def detect_encoding(raw: bytes) -> str | None:
    """The name of the codec, or None for bytes that are not text."""
    match = from_bytes(
        raw, steps=1, chunk_size=0, cp_isolation=_CODECS, threshold=100.0, preemptive_behaviour=False
    ).best()
    return match.encoding if match else None
