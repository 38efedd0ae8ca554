"""Text that any XML file can hold."""

import re

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_text(text: str) -> str:
    """XML has no way to write most control characters, not even escaped."""
    return _FORBIDDEN.sub(" ", text)
