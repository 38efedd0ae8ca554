"""HTML from Jinja templates, ours or the user's, in a sandbox with escaping always on."""

import base64
import math
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from reportgen.assets import FONT_FAMILY, FONT_FILES, TEMPLATES
from reportgen.document.blocks import Picture
from reportgen.errors import SpecError
from reportgen.language.symbols import NOTHING
from reportgen.output.columns import column_widths
from reportgen.output.look import Look

FONT_SCHEME = "font:"
Drawings = Mapping[Picture, Markup]


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # A chart holds arrays, and an array can write itself to a file.
        return attr != "chart" and super().is_safe_attribute(obj, attr, value)


def render_page(name: str, look: Look, pictures: Iterable[Picture], **context: Any) -> str:
    """A self-contained page for a browser."""
    return render_template(name, look, draw(pictures, look), for_print=False, **context)


def draw(pictures: Iterable[Picture], look: Look) -> Drawings:
    from reportgen.output.charts.paint import paint_svg

    drawings = {}
    for picture in pictures:
        attributes, _, content = paint_svg(picture.chart, look.colour).removeprefix("<svg").partition(">")
        element = Markup('<svg role="img"{}><title>{}</title>{}')
        drawings[picture] = element.format(Markup(attributes), picture.alt, Markup(content))
    return drawings


def render_template(name: str, look: Look, drawings: Drawings, for_print: bool, **context: Any) -> str:
    """For print, fonts go by a name that the PDF renderer serves, not as data that it must parse."""
    fonts = {
        weight: f"{FONT_SCHEME}{weight}" if for_print else _embedded_font(weight) for weight in FONT_FILES
    }
    try:
        return (
            _environment(tuple(look.templates.items()))
            .get_template(name)
            .render(
                context,
                colour=look.colour,
                paper=look.paper,
                logo=look.logo and _data_url(look.logo.data, look.logo.media_type),
                fonts=fonts,
                font_family=FONT_FAMILY,
                for_print=for_print,
                svg=lambda picture: drawings[picture],
            )
        )
    except Exception as error:
        if not look.templates:
            raise
        raise SpecError(_template_fault(error, look), ("output", "templates")) from None


def compile_templates() -> None:
    environment = _environment(())
    for name in jinja2.FileSystemLoader(TEMPLATES).list_templates():
        if name.endswith((".html.j2", ".css")):
            environment.get_template(name)


@lru_cache(maxsize=8)
def _environment(overrides: tuple[tuple[str, str], ...]) -> jinja2.Environment:
    ours, theirs = jinja2.FileSystemLoader(TEMPLATES), dict(overrides)
    user = jinja2.FunctionLoader(lambda name: (theirs[name], name, lambda: True) if name in theirs else None)
    environment = _Sandbox(
        loader=jinja2.ChoiceLoader([user, ours, jinja2.PrefixLoader({"reportgen": ours})]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_never_blank,
    )
    environment.filters["column_widths"] = column_widths
    return environment


def _never_blank(value: object) -> object:
    return NOTHING if value is None or (isinstance(value, float) and math.isnan(value)) else value


def _template_fault(error: Exception, look: Look) -> str:
    """Jinja rewrites a traceback so that its frames stand in the templates."""
    place, frame = "A template", error.__traceback__
    while frame:
        if (name := frame.tb_frame.f_code.co_filename) in look.templates:
            place = f"The template {name}, line {frame.tb_lineno},"
        frame = frame.tb_next
    problem = f"there is no template '{error}'" if isinstance(error, jinja2.TemplateNotFound) else error
    hint = ' To extend ours, write {% extends "reportgen/report.html.j2" %}.'
    return f"{place} failed: {problem}.{hint * isinstance(error, RecursionError)}"


@cache
def _embedded_font(weight: int) -> Markup:
    return _data_url(FONT_FILES[weight].read_bytes(), "font/ttf")


def _data_url(data: bytes, media_type: str) -> Markup:
    return Markup(f"data:{media_type};base64,{base64.b64encode(data).decode()}")
