"""A document as an editable Word file, with real headings, tables and pictures."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from datetime import datetime

from reportgen.document.blocks import (
    Alerts,
    Block,
    Bullets,
    Code,
    Document,
    Equations,
    Gallery,
    Grid,
    Heading,
    PageOne,
    Paragraph,
    Picture,
)
from reportgen.document.chart import Chart, Diagram
from reportgen.errors import needs_extra
from reportgen.messages import Message
from reportgen.output.charts.paint import paint_png
from reportgen.output.columns import column_widths
from reportgen.output.look import Look
from reportgen.output.text.xmltext import xml_text

with needs_extra("word", Message("A Word file")):
    import docx
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shape import InlineShape
    from docx.shared import Emu, Mm
    from docx.table import _Cell
    from docx.text.paragraph import Paragraph as WordParagraph

    from reportgen.output.word.styles import MARK_COLOURS, TABLE, define_styles, panel

_PAPER_MM = {"A4": (210, 297), "Letter": (215.9, 279.4)}
_MARGIN_MM = 20
_LOGO_MM = (55, 11)
_LONGEST_PROPERTY = 255
_MOST_ROWS_KEPT_TOGETHER = 8


def word_file(document: Document, look: Look, date: datetime, identifier: str) -> bytes:
    writer = WordWriter(document.title, document.language, document.metadata, look, date, identifier)
    writer.report(document)
    return writer.content()


class WordWriter:
    def __init__(
        self,
        title: str,
        language: str,
        metadata: Mapping[str, str],
        look: Look,
        date: datetime,
        identifier: str,
    ) -> None:
        self._look = look
        self._file = docx.Document()
        define_styles(self._file, look.colour, language)
        # Asked for by name, python-docx searches every style on each use.
        self._style_ids = {style.name: style.style_id for style in self._file.styles}
        self._width = Mm(_PAPER_MM[look.paper][0] - 2 * _MARGIN_MM)
        self._set_page(title)
        about = self._file.core_properties
        about.title, about.language = xml_text(title)[:_LONGEST_PROPERTY], language
        metadata = {name: xml_text(text)[:_LONGEST_PROPERTY] for name, text in metadata.items()}
        about.author, about.last_modified_by = metadata.get("author", "reportgen"), "reportgen"
        about.subject = metadata.get("dcterms.source", "")
        about.created = about.modified = date
        about.identifier = identifier
        about.comments = metadata.get("description", "")

    def report(self, document: Document, is_bound_in: bool = False) -> None:
        """Behind an index, it starts a page, and its title has a place in the outline."""
        opening = self.masthead(f"{document.labels['report']} · {document.date}", document.labels["logo"])
        title = self.paragraph(document.title, "Title")
        if is_bound_in:
            opening.paragraph_format.page_break_before = True
            title._p.get_or_add_pPr().append(OxmlElement("w:outlineLvl", {qn("w:val"): "0"}))
        self._page_one(document.summary)
        for number, section in enumerate(document.sections.values()):
            self.paragraph(section.title, "Heading 1").paragraph_format.page_break_before = (
                number == 0 or None
            )
            for block in section.blocks:
                self.block(block)

    def masthead(self, text: str, logo_label: str) -> WordParagraph:
        """It returns the first of its paragraphs."""
        logo, line = self._logo(logo_label), self.paragraph(text, "Masthead")
        return logo or line

    def _page_one(self, summary: PageOne) -> None:
        styles = {"basis": "Subtitle", "gates": panel("unreliable"), "verdict": panel(summary.verdict_tone)}
        for part in summary.parts:
            match content := part.content:
                case Paragraph() if part.role == "answer":
                    if summary.figure:
                        self.paragraph(summary.figure.meaning, "Key Figure", summary.figure.value)
                    self.paragraph(content.lead or "", "Headline")
                    if content.text:
                        self.paragraph(content.text)
                case Paragraph():
                    self.paragraph(content.text, styles.get(part.role, "Normal"), content.lead)
                case Alerts():
                    self.block(Bullets(tuple(alert.paragraph for alert in content.items)))
                    if content.more:
                        self.paragraph(content.more, "Small")
                case Picture() | Bullets():
                    self.block(content)

    def block(self, block: Block) -> None:
        match block:
            case Heading():
                self.paragraph(f"{block.text} ({block.badge})" if block.badge else block.text, "Heading 2")
            case Paragraph():
                self.paragraph(block.text, "Small" if block.small else "Normal", block.lead)
            case Bullets():
                for item in block.items:
                    self.paragraph(item.text, "List Bullet", item.lead)
            case Code():
                self.paragraph(block.text, "Spec Lines")
            case Equations():
                self.paragraph("\n".join(block.lines), "Equations")
            case Grid():
                self.table(block, column_widths(block))
            case Picture():
                self._picture(block, [self._file.add_paragraph() for _ in range(3)])
            case Gallery():
                self._gallery(block.pictures)

    def paragraph(self, text: str, style: str = "Normal", lead: str | None = None) -> WordParagraph:
        return self._fill(self._file.add_paragraph(), text, style, lead)

    def content(self) -> bytes:
        saved, stable = io.BytesIO(), io.BytesIO()
        self._file.save(saved)
        # python-docx stamps each part with the time, so that no two runs would give the same bytes.
        with zipfile.ZipFile(saved) as source, zipfile.ZipFile(stable, "w") as target:
            for name in source.namelist():
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
        return stable.getvalue()

    def _fill(
        self, paragraph: WordParagraph, text: str, style: str, lead: str | None = None
    ) -> WordParagraph:
        paragraph._p.style = self._style_ids[style]
        if lead:
            paragraph.add_run(xml_text(f"{lead} " if text else lead)).bold = True
        if text:
            paragraph.add_run(xml_text(text))
        return paragraph

    def _set_page(self, title: str) -> None:
        page = self._file.sections[0]
        page.page_width, page.page_height = map(Mm, _PAPER_MM[self._look.paper])
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN_MM)
        page.header_distance = page.footer_distance = Mm(_MARGIN_MM / 2)
        page.different_first_page_header_footer = True
        self._fill(page.header.paragraphs[0], title, "Header")
        number = OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"})
        footer = self._fill(page.footer.paragraphs[0], "2", "Footer")
        number.append(footer.runs[0]._r)
        footer._p.append(number)
        # The template is of an old Word, which a newer one would open in compatibility mode.
        for mode in self._file.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
            mode.set(qn("w:val"), "15")
        for relation in list(self._file.part.package.rels.values()):
            if relation.reltype.endswith("/thumbnail"):
                del self._file.part.package.rels[relation.rId]

    def _logo(self, label: str) -> WordParagraph | None:
        from PIL import Image

        logo = self._look.logo
        if logo is None or logo.media_type == "image/svg+xml":  # python-docx takes no SVG
            return None
        # It also refuses JPEG files that lack the usual header.
        png = io.BytesIO()
        with Image.open(io.BytesIO(logo.data)) as image:
            image.convert("RGBA").save(png, "PNG")
            width = Mm(min(_LOGO_MM[0], _LOGO_MM[1] * image.width / image.height))
        paragraph = self.paragraph("", "Picture")
        _finish_picture(paragraph.add_run().add_picture(png, width), label)
        return paragraph

    def _picture(self, picture: Picture, places: Sequence[WordParagraph]) -> None:
        title, frame, caption = places
        self._fill(title, picture.title, "Caption")
        png = io.BytesIO(paint_png(picture.chart, self._look.colour))
        shape = self._fill(frame, "", "Picture").add_run().add_picture(png, self._width_of(picture.chart))
        _finish_picture(shape, picture.alt)
        self._fill(caption, picture.caption, "Small")

    def _width_of(self, chart: Chart | Diagram) -> Emu:
        return Emu(int(self._width * (0.47 if chart.half else 1)))

    def _gallery(self, pictures: Sequence[Picture]) -> None:
        table = self._file.add_table(0, 2)
        for start in range(0, len(pictures), 2):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            for cell, picture in zip(row.cells, pictures[start : start + 2], strict=False):
                places = [cell.paragraphs[0], cell.add_paragraph(), cell.add_paragraph()]
                self._picture(picture, places)
                for place in places:
                    place.paragraph_format.keep_with_next = False

    def table(self, grid: Grid, widths: Sequence[float]) -> None:
        self.paragraph(grid.caption, "Caption")
        table = self._file.add_table(0, len(grid.head), TABLE)
        table.autofit = False
        for column, share in zip(table.columns, widths, strict=True):
            column.width = Emu(int(self._width * share / 100))
        for number, texts in enumerate([grid.head, *grid.rows]):
            row = table.add_row()._tr
            row.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            if number == 0:
                row.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
            mark = grid.marks.get(number - 1, "")
            stays_with_next = number == 0 or number < len(grid.rows) <= _MOST_ROWS_KEPT_TOGETHER
            for i, (cell, text) in enumerate(zip(row.tc_lst, texts, strict=True)):
                style = "Table Text" if i < grid.text_columns else "Table Figure"
                place = _Cell(cell, table).paragraphs[0]
                is_bold = not number or mark == "total" or (i > 0 and mark in ("doubtful", "fails"))
                self._fill(place, "" if is_bold else text, style, lead=text if is_bold else None)
                if i and text and mark in MARK_COLOURS:
                    place.runs[0].font.color.rgb = MARK_COLOURS[mark]
                if stays_with_next:
                    place.paragraph_format.keep_with_next = True
        self.paragraph(grid.note or "", "Small")


def _finish_picture(shape: InlineShape, alternative_text: str) -> None:
    shape._inline.docPr.set("descr", xml_text(alternative_text))
    shape._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice pushes it into the margin
