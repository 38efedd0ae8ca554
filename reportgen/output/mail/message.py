"""A letter as a mail, in text and HTML, with its files. It gets its addresses only when it is sent."""

import mimetypes
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, quote
from pathlib import PurePath

from reportgen.document.blocks import Bullets, Grid, Heading, Paragraph
from reportgen.document.letter import Letter
from reportgen.language.words import sentences
from reportgen.output.charts.paint import paint_png
from reportgen.output.look import Look
from reportgen.output.pages.html import render_template
from reportgen.spec.mail import Mailbox

# Folding a header again would decode any =?…?= in it, which users' text may hold.
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")
_WIDTH = 76
_LONGEST_SUBJECT = 200
_OFFICE = "application/vnd.openxmlformats-officedocument"
_LESS_KNOWN_TYPES = {
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".md": "text/markdown",
}


def compose(letter: Letter, look: Look, files: Mapping[str, bytes], sender: Mailbox) -> bytes:
    message, domain = EmailMessage(_POLICY), sender.address.rpartition("@")[2]
    subject = (
        letter.subject if len(letter.subject) <= _LONGEST_SUBJECT else f"{letter.subject[:_LONGEST_SUBJECT]}…"
    )
    message.set_raw("Subject", _encoded(subject, "Subject"))
    message["Date"] = formatdate(localtime=True)
    message.set_raw("Message-ID", make_msgid(domain=domain))
    message["Auto-Submitted"] = "auto-generated"  # so that no out-of-office reply comes back
    message.set_content("\n\n".join(_text_blocks(letter)) + "\n")
    picture = "picture@reportgen"
    html = render_template("mail.html.j2", look, {}, for_print=True, letter=letter, picture=picture)
    message.add_alternative(html, subtype="html")
    if letter.picture and isinstance(page := message.get_body(("html",)), EmailMessage):
        page.add_related(paint_png(letter.picture.chart, look.colour), "image", "png", cid=f"<{picture}>")
    for name, content in files.items():
        suffix = PurePath(name).suffix
        kind = _LESS_KNOWN_TYPES.get(suffix) or mimetypes.types_map[suffix]
        main, sub = kind.split("/")
        charset = {"charset": "utf-8"} if main == "text" else None
        message.add_attachment(content, main, sub, filename=name, params=charset)
    return message.as_bytes()


def addressed(message: bytes, sender: Mailbox, recipients: Sequence[Mailbox]) -> bytes:
    to = ",\r\n ".join(map(_written, recipients))
    return f"From: {_written(sender)}\r\nTo: {to}\r\n".encode("ascii") + message


def _written(mailbox: Mailbox) -> str:
    if not mailbox.name:
        return mailbox.address
    name = f'"{quote(mailbox.name)}"' if _is_plain(mailbox.name) else _encoded(mailbox.name, "From")
    return f"{name} <{mailbox.address}>"


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text


def _encoded(text: str, header: str) -> str:
    """On one line, and so that a reader's program shows exactly these characters."""
    line = " ".join("".join(one if one.isprintable() else " " for one in text).split())
    return Header(line, "us-ascii" if _is_plain(line) else "utf-8", _WIDTH, header).encode(linesep="\r\n")


def _text_blocks(letter: Letter) -> Iterator[str]:
    yield _wrapped(letter.title)
    for _, content in letter.parts:
        match content:
            case Heading():
                yield f"{content.text}:"
            case Paragraph():
                yield _wrapped(sentences(content.lead, content.text))
            case Bullets():
                yield "\n".join(_wrapped(sentences(item.lead, item.text), "- ") for item in content.items)
            case Grid():
                # Columns of sentences cannot be lined up in plain text.
                for name, *cells in content.rows:
                    pairs = zip(content.head[1:], cells, strict=True)
                    yield "\n".join(
                        [_wrapped(name), *(_wrapped(f"{head}: {cell}", "- ") for head, cell in pairs)]
                    )
                if content.note:
                    yield _wrapped(content.note)


def _wrapped(text: str, bullet: str = "") -> str:
    wrapper = textwrap.TextWrapper(
        _WIDTH, bullet, " " * len(bullet), break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(text)
