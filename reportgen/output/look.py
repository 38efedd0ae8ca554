"""The user's paper, colour, logo and templates, read once so that any worker can use them."""

import colorsys
import io
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from reportgen.errors import SpecError
from reportgen.messages import Message, from_library
from reportgen.spec.schema import Output

_TEMPLATE_SUFFIXES = (".j2", ".css", ".html")
_LARGEST_LOGO_BYTES = 5_000_000
# Text needs a contrast of 4.5 with its background (WCAG), and ours stands on pale tints too.
_BRIGHTEST_LUMINANCE = 1.05 / 5.2 - 0.05


class Logo(Struct, frozen=True):
    data: bytes
    media_type: str


class Look(Struct, frozen=True):
    colour: str  # the accent, darkened if it would be unreadable on white
    paper: str
    logo: Logo | None
    templates: Mapping[str, str]  # the user's own, by name


def load_look(output: Output, folder: Path) -> Look:
    return Look(
        _readable(output.colour),
        output.paper,
        _load_logo(folder / output.logo) if output.logo else None,
        _load_templates(folder / output.templates) if output.templates else {},
    )


def _readable(colour: str) -> str:
    digits = colour[1:] if len(colour) == 7 else "".join(2 * digit for digit in colour[1:])
    red, green, blue = (channel / 255 for channel in bytes.fromhex(digits))
    while 0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2 > _BRIGHTEST_LUMINANCE:
        hue, lightness, saturation = colorsys.rgb_to_hls(red, green, blue)
        red, green, blue = colorsys.hls_to_rgb(hue, lightness * 0.95, saturation)
    return "#" + bytes(round(255 * channel) for channel in (red, green, blue)).hex()


def _load_logo(path: Path) -> Logo:
    from xml.etree import ElementTree

    from PIL import Image

    key = ("output", "logo")
    try:
        if path.stat().st_size > _LARGEST_LOGO_BYTES:
            raise SpecError(Message("The logo {path} is over 5 MB. Use a smaller image.", path=path), key)
        data = path.read_bytes()
        if path.suffix.lower() == ".svg":
            ElementTree.fromstring(data)
            return Logo(data, "image/svg+xml")
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
            image.load()
            return Logo(data, "image/png" if image.format == "PNG" else "image/jpeg")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        cause = from_library(getattr(error, "strerror", "") or "") or Message(
            "it is damaged, or of another kind"
        )
        raise SpecError(
            Message(
                "Cannot read the logo {path}: {cause}. Give a PNG, JPEG or SVG file.", path=path, cause=cause
            ),
            key,
        ) from None


def _load_templates(folder: Path) -> dict[str, str]:
    key = ("output", "templates")
    if not folder.is_dir():
        raise SpecError(
            Message(
                "There is no folder {folder}. Check the path, which is relative to the spec.", folder=folder
            ),
            key,
        )
    templates = {}
    for path in sorted(folder.rglob("*")):
        # A link must not let a template include some other file of the machine.
        if path.suffix in _TEMPLATE_SUFFIXES and Path(os.path.realpath(path)).is_relative_to(
            folder.resolve()
        ):
            try:
                templates[path.relative_to(folder).as_posix()] = path.read_text(encoding="utf-8-sig")
            except (OSError, UnicodeDecodeError):
                raise SpecError(
                    Message("Cannot read the template {path}. Save it as UTF-8 text.", path=path), key
                ) from None
    return templates
