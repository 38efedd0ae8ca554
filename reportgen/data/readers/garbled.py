"""Whether the words of a file would be nonsense in the encoding that it is about to be read in."""

import re

_SAMPLED_LINES = 5_000
_WORD = re.compile(rb"(?<![@-{}-\xff])[@-{}-\xff]{1,200}")
_NO_BREAK_SPACE = b"\xa0"
# A Western European word is mostly ASCII. The letters of other scripts are all outside it.
_FOREIGN = re.compile(
    rb"[\xc0-\xff][\x80-\xff]{2}|[\x80-\xff]{2}[\xc0-\xff]|[\x80-\xff]{4}"
    rb"|\A(?:[\xc0-\xff]{2}|[\x81-\x84\x86-\x90\x98-\x9f][\x80-\xff])\Z"
    rb"|\A(?:[\x81-\x9f\xe0-\xea][@-\xfc])*[\x81-\x9f][@-\xfc](?:[\x81-\x9f][@-\xfc])+\Z"  # Shift JIS
)
_ACCENTED = re.compile(rb"[A-Za-z]{2}[\x80-\xff]|[\x80-\xff][A-Za-z]{2}")
_SHIFT_TO_JAPANESE = b"\x1b$B"  # ISO-2022-JP, which is all ASCII


def is_garbled(raw: bytes, encoding: str) -> bool:
    if encoding.startswith("utf"):
        return encoding == "utf-8" and _SHIFT_TO_JAPANESE in raw
    lines = [line for line in raw.splitlines() if not line.isascii()][:_SAMPLED_LINES]
    words = set(_WORD.findall(b" ".join(lines).replace(_NO_BREAK_SPACE, b" ")))
    foreign = set(filter(_FOREIGN.search, words))
    return len(foreign) > sum(_ACCENTED.search(word) is not None for word in words - foreign)
