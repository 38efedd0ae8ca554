"""The typeface inside an HTML page, cut down to the characters that the page has."""

import base64
import string
from functools import cache
from typing import Any

from markupsafe import Markup

from reportgen.assets import FONT_FILES

# No text of a user's can read like these, as its angle brackets are escaped.
PLACEHOLDERS = {weight: Markup(f"<font {weight}>") for weight in FONT_FILES}
_TYPED_OR_COMPUTED = string.printable + "−\u00a0"


def with_fonts(page: str) -> str:
    characters = "".join(set(page + _TYPED_OR_COMPUTED))
    # A style sheet may change the case.
    codes = set(map(ord, characters + characters.upper() + characters.lower()))
    for weight, placeholder in PLACEHOLDERS.items():
        page = page.replace(placeholder, data_url(_subset(weight, codes), "font/ttf"))
    return page


def data_url(data: bytes, media_type: str) -> Markup:
    return Markup(f"data:{media_type};base64,{base64.b64encode(data).decode()}")


def _subset(weight: int, codes: set[int]) -> bytes:
    import uharfbuzz

    wanted = uharfbuzz.SubsetInput()
    wanted.unicode_set.update(codes)
    wanted.flags = uharfbuzz.SubsetFlags.NO_HINTING
    return bytes(uharfbuzz.subset(load_faces()[weight], wanted).blob.data)


@cache
def load_faces() -> dict[int, Any]:
    import uharfbuzz

    return {weight: uharfbuzz.Face(path.read_bytes()) for weight, path in FONT_FILES.items()}
