"""HTML from Jinja templates, ours or the user's, in a sandbox with escaping always on."""

import base64
import hashlib
import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from reportgen.assets import FONT_FAMILY, FONT_FILES, TEMPLATES
from reportgen.document.blocks import Definition
from reportgen.errors import SpecError
from reportgen.language.symbols import NOTHING
from reportgen.messages import Message, joined
from reportgen.output.columns import column_widths
from reportgen.output.look import Look
from reportgen.output.pages.drawings import Drawings
from reportgen.output.pages.fonts import PLACEHOLDERS, data_url, with_fonts
from reportgen.output.pages.terms import TermMarker

FONT_SCHEME = "font:"


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # A chart holds arrays, and an array can write itself to a file.
        return attr != "chart" and super().is_safe_attribute(obj, attr, value)


def render_template(
    name: str,
    look: Look,
    drawings: Drawings,
    for_print: bool,
    glossary: Sequence[Definition] = (),
    **context: Any,
) -> str:
    """For print, fonts go by a name that the PDF renderer serves, not as data that it must parse."""
    fonts = {weight: f"{FONT_SCHEME}{weight}" for weight in FONT_FILES} if for_print else PLACEHOLDERS
    try:
        page = (
            _environment(tuple(look.templates.items()))
            .get_template(name)
            .render(
                context,
                colour=look.colour,
                paper=look.paper,
                logo=look.logo and data_url(look.logo.data, look.logo.media_type),
                fonts=fonts,
                font_family=FONT_FAMILY,
                for_print=for_print,
                svg=lambda picture: drawings[picture],
                panel_script=_panel_script(),
                script_hash=base64.b64encode(hashlib.sha256(_panel_script().encode()).digest()).decode(),
                terms=TermMarker(() if for_print else glossary),
            )
        )
    except Exception as error:
        if not look.templates:
            raise
        raise SpecError(_template_fault(error, look), ("output", "templates")) from None
    return page if for_print else with_fonts(page)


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
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


@cache
def _panel_script() -> Markup:
    """The one script that a page's security policy lets run."""
    return Markup((TEMPLATES / "scripts/panel.js").read_text(encoding="utf-8"))


def _never_blank(value: object) -> object:
    return NOTHING if value is None or (isinstance(value, float) and math.isnan(value)) else value


def _template_fault(error: Exception, look: Look) -> str:
    """Jinja rewrites a traceback so that its frames stand in the templates."""
    place, frame = Message("A template"), error.__traceback__
    while frame:
        if (name := frame.tb_frame.f_code.co_filename) in look.templates:
            place = Message("The template {name}, line {line},", name=name, line=frame.tb_lineno)
        frame = frame.tb_next
    problem = (
        Message("there is no template '{cause}'", cause=error)
        if isinstance(error, jinja2.TemplateNotFound)
        else error
    )
    hint = Message("To extend ours, write {tag}.", tag='{% extends "reportgen/report.html.j2" %}')
    return joined(
        " ",
        [
            Message("{place} failed: {problem}.", place=place, problem=problem),
            hint if isinstance(error, RecursionError) else "",
        ],
    )
