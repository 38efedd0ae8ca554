"""A report as plain text, tables and charts. Every format is made from it, and escapes it in its own way."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar, Literal

from msgspec import Struct

from reportgen.document.chart import Chart, Diagram
from reportgen.spec.schema import Verdict

if TYPE_CHECKING:  # a process that only typesets need not load the statistics
    from reportgen.checks.engine.finding import Severity


class Heading(Struct, frozen=True):
    kind: ClassVar[str] = "heading"
    text: str
    severity: "Severity | None" = None
    badge: str | None = None  # the severity in words


class Paragraph(Struct, frozen=True):
    kind: ClassVar[str] = "paragraph"
    text: str
    lead: str | None = None  # a few opening words in bold
    small: bool = False


class Bullets(Struct, frozen=True):
    kind: ClassVar[str] = "bullets"
    items: tuple[Paragraph, ...]


class Code(Struct, frozen=True):
    """Lines of a spec."""

    kind: ClassVar[str] = "code"
    text: str


class Equations(Struct, frozen=True):
    """Working to follow by hand, a step to a line."""

    kind: ClassVar[str] = "equations"
    lines: tuple[str, ...]


RowMark = Literal["holds", "doubtful", "fails", "total"]


class Grid(Struct, frozen=True):
    """A table. The first cell of each row is its heading."""

    kind: ClassVar[str] = "table"
    caption: str
    head: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text_columns: int = 1  # how many columns hold words; the figures after them are aligned right
    note: str | None = None
    marks: Mapping[int, RowMark] = {}  # of the rows that stand out


class Picture(Struct, frozen=True, eq=False):
    kind: ClassVar[str] = "picture"
    title: str  # states the finding
    caption: str  # says how to read it
    alt: str
    chart: Chart | Diagram


class Gallery(Struct, frozen=True, eq=False):
    """Half-width pictures, two to a row."""

    kind: ClassVar[str] = "gallery"
    pictures: tuple[Picture, ...]


Block = Heading | Paragraph | Bullets | Code | Equations | Grid | Picture | Gallery


class Section(Struct, frozen=True, eq=False):
    key: str  # also the name of its block in the template
    title: str
    blocks: tuple[Block, ...]
    folded: bool = False  # on a screen, until the reader opens it


class Definition(Struct, frozen=True):
    """An entry of the glossary."""

    key: str
    name: str
    text: str
    phrases: tuple[str, ...]  # the forms in which a sentence may use the term


class Alert(Struct, frozen=True):
    """A warning as page one gives it."""

    severity: "Severity"
    title: str
    text: str

    @property
    def paragraph(self) -> Paragraph:
        return Paragraph(self.text, f"{self.title.rstrip('.')}.")


class Alerts(Struct, frozen=True):
    items: tuple[Alert, ...]
    more: str | None  # names those that there is no room for


class KeyFigure(Struct, frozen=True):
    """The headline's number, to be set large beside it."""

    value: str
    meaning: str
    is_clear: bool


class PagePart(Struct, frozen=True, eq=False):
    """A piece of page one. Each format gives a role its look."""

    role: Literal[
        "basis", "gates", "answer", "verdict", "news", "picture", "lines", "point", "alerts", "commentary"
    ]
    content: Paragraph | Picture | Bullets | Alerts


class PageOne(Struct, frozen=True, eq=False):
    """Users’ templates know it as `document.summary`, and may read its fields. Ours go by `parts`."""

    basis: str  # the rows used and the period
    headline: str
    figure: KeyFigure | None
    detail: str
    verdict: Verdict
    verdict_label: str
    verdict_tone: Verdict  # an answer from a sound remedy is not set in the colour of a failure
    verdict_reason: str
    failed_gates: Paragraph | None
    changes: Paragraph | None
    picture: Picture
    lines: tuple[Paragraph, ...]  # for the other predictors, and for the predictions
    fit: Paragraph
    alerts: tuple[Alert, ...]  # at most three, the worst first
    more_alerts: str | None
    cause: Paragraph
    next_step: Paragraph
    byline: str = ""  # the author and the source
    commentary: tuple[Paragraph, ...] = ()

    @property
    def parts(self) -> tuple[PagePart, ...]:
        """Its layout, for every format."""
        parts = (
            PagePart("basis", Paragraph(f"{self.basis} {self.byline}".rstrip())),
            PagePart("gates", self.failed_gates) if self.failed_gates else None,
            PagePart("answer", Paragraph(self.detail, self.headline)),
            PagePart("verdict", Paragraph(self.verdict_reason, f"{self.verdict_label}.")),
            PagePart("news", self.changes) if self.changes else None,
            PagePart("picture", self.picture),
            PagePart("lines", Bullets(self.lines)) if self.lines else None,
            PagePart("point", self.fit),
            PagePart("alerts", Alerts(self.alerts, self.more_alerts)) if self.alerts else None,
            *(PagePart("commentary", paragraph) for paragraph in self.commentary),
            PagePart("point", self.cause),
            PagePart("point", self.next_step),
        )
        return tuple(filter(None, parts))


class PanelField(Struct, frozen=True):
    label: str
    value: str  # to start from
    type: str = ""  # of an HTML input
    hint: str = ""
    options: tuple[tuple[str, str], ...] = ()  # for a category: each level's code and name


class Panel(Struct, frozen=True, eq=False):
    """Where the reader of the HTML tries values."""

    title: str
    about: str
    fields: tuple[PanelField, ...]
    expected: str
    ranges: Mapping[str, str]  # the words for the mean's and the single case's
    range: tuple[str, ...]  # the words before, between and after a range's ends
    data: Mapping[str, object]  # for the script


class Document(Struct, frozen=True, eq=False):
    language: str
    title: str
    date: str
    summary: PageOne
    sections: Mapping[str, Section]  # by key, in order; those with nothing to say are absent
    labels: Mapping[str, str]  # fixed words for the page's frame
    glossary: tuple[Definition, ...]
    metadata: Mapping[str, str]  # any of author, dcterms.source and description, as HTML names them
    is_brief: bool
    panel: Panel | None

    def pictures(self) -> Iterator[Picture]:
        yield self.summary.picture
        for section in self.sections.values():
            for block in section.blocks:
                if isinstance(block, Gallery):
                    yield from block.pictures
                elif isinstance(block, Picture):
                    yield block
