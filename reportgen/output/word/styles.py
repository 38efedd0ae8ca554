"""The styles of a Word report. All of its look is here, so that a user can restyle it in Word."""

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt, RGBColor
from docx.styles.style import ParagraphStyle

from reportgen.output.charts.theme import FAINT, INK, MUTED

TABLE = "Report Table"
_FONT = "Calibri"  # every Word has it, and ours cannot travel in the file
_PANELS = {  # fill and edge
    "usable": ("e9f5ee", "1b6e45"),
    "caution": ("fdf3dd", "b7791f"),
    "unreliable": ("fbe9e7", "b42318"),
}
MARK_COLOURS = {
    "holds": RGBColor.from_string("1b6e45"),
    "doubtful": RGBColor.from_string("7a4d00"),
    "fails": RGBColor.from_string("9c1c12"),
}


def panel(verdict: str) -> str:
    return f"Panel {verdict.title()}"


def define_styles(file: Document, accent: str, language: str) -> None:
    def style(
        name: str,
        size: float,
        colour: str = INK,
        bold: bool = False,
        space: tuple[float, float] = (0, 6),
        keep: bool = False,
    ) -> ParagraphStyle:
        if name in file.styles:
            made: ParagraphStyle = file.styles[name]
            # The template's own fonts, borders and spacing would win over ours.
            for part in made.element.xpath("w:rPr/* | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"):
                part.getparent().remove(part)
        else:
            made = file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            made.base_style = file.styles["Normal"]
        made.font.name, made.font.size, made.font.bold = _FONT, Pt(size), bold
        made.font.color.rgb = RGBColor.from_string(colour.removeprefix("#"))
        layout = made.paragraph_format
        layout.space_before, layout.space_after, layout.keep_with_next = Pt(space[0]), Pt(space[1]), keep
        layout.line_spacing = 1.05
        return made

    style("Normal", 10.5)
    style("Title", 22, bold=True, space=(8, 3), keep=True)
    style("Subtitle", 10.5, MUTED, space=(0, 8))
    style("Key Figure", 16, accent, space=(4, 0), keep=True)
    style("Headline", 14, bold=True, keep=True)
    style("Heading 1", 15, accent, bold=True, space=(16, 6), keep=True)
    style("Heading 2", 11.5, bold=True, space=(10, 3), keep=True)
    style("Caption", 10, bold=True, space=(8, 3), keep=True)
    style("Picture", 10.5, space=(0, 2), keep=True)
    style("Small", 9, MUTED, space=(3, 6))
    style("List Bullet", 10.5, space=(0, 3))
    style("Header", 8.5, MUTED, space=(0, 0))
    style("Footer", 8.5, MUTED, space=(0, 0)).paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    style("Table Text", 9, space=(2, 2))
    style("Table Figure", 9, space=(2, 2)).paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    _frame(style("Masthead", 10.5, accent, bold=True), "bottom", accent, eighths=16)
    _frame(style("Equations", 10.5), "left", FAINT, eighths=12, fill="f2f4f7")
    code = style("Spec Lines", 9)
    code.font.name = "Consolas"
    _frame(code, "left", FAINT, eighths=12, fill="f2f4f7")
    for verdict, (fill, edge) in _PANELS.items():
        _frame(style(panel(verdict), 10.5, space=(6, 8)), "left", edge, eighths=30, fill=fill)
    _define_table(file)
    for default in file.styles.element.xpath("w:docDefaults//w:lang"):
        default.set(qn("w:val"), language.replace("_", "-"))


def _frame(style: ParagraphStyle, side: str, colour: str, eighths: int, fill: str | None = None) -> None:
    """python-docx has no call for a paragraph's border or shading. Both must come before its spacing."""
    spacing = style.element.xpath("w:pPr/w:spacing")[0]
    spacing.addprevious(parse_xml(f"<w:pBdr {nsdecls('w')}>{_rule(side, colour, eighths, gap=4)}</w:pBdr>"))
    if fill:
        spacing.addprevious(
            parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:color="auto" w:fill="{fill}"/>')
        )
        style.paragraph_format.left_indent = Pt(4 + eighths / 8)


def _define_table(file: Document) -> None:
    table = file.styles.add_style(TABLE, WD_STYLE_TYPE.TABLE)
    table.base_style = file.styles["Normal Table"]
    parts = (
        f"<w:tblPr {nsdecls('w')}><w:tblBorders>{_rule('bottom', FAINT, 4)}{_rule('insideH', FAINT, 4)}"
        '</w:tblBorders><w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/>'
        "</w:tblCellMar></w:tblPr>",
        f'<w:tblStylePr {nsdecls("w")} w:type="firstRow">'
        f"<w:tcPr><w:tcBorders>{_rule('bottom', MUTED, 8)}</w:tcBorders></w:tcPr></w:tblStylePr>",
    )
    table.element.extend(map(parse_xml, parts))


def _rule(side: str, colour: str, eighths: int, gap: int = 0) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="{gap}" w:color="{colour.removeprefix("#")}"/>'
