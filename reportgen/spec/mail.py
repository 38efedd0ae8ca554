"""The addresses under `send`, and what its keys need of the rest of a spec."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from reportgen.errors import Key, SpecError
from reportgen.messages import Message
from reportgen.spec.schema import Spec

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_ADDRESS = rf"(?P<local>{_ATOM}(?:\.{_ATOM})*)@(?P<domain>[\w-]+(?:\.[\w-]+)*)"
_FORMS = (re.compile(rf"(?P<name>){_ADDRESS}"), re.compile(rf'"?(?P<name>[^<>"@]{{0,200}}?)"? *<{_ADDRESS}>'))
_LONGEST = 254


class Mailbox(Struct, frozen=True):
    name: str
    address: str  # in ASCII


def mailbox(text: str, key: Key = ()) -> Mailbox:
    """The error does not quote the text: it may reach an index or a test report."""
    match = next(filter(None, (form.fullmatch(text.strip()) for form in _FORMS)), None)
    # A mail program would decode what starts with =?, and could then read another address.
    if (
        match
        and text.isprintable()
        and "=?" not in match["local"]
        and len(match["local"] + match["domain"]) < _LONGEST
    ):
        try:
            return Mailbox(match["name"], f"{match['local']}@{match['domain'].encode('idna').decode()}")
        except UnicodeError:
            pass
    message = Message(
        "This is not one mail address. Write it as name@example.org or as Name <name@example.org>, "
        "and several as a list."
    )
    raise SpecError(message, key)


def mailboxes(texts: Sequence[str]) -> list[Mailbox]:
    """Each address once."""
    return list({one.address.casefold(): one for one in map(mailbox, texts)}.values())


def check_mail(spec: Spec) -> None:
    if (send := spec.send) is None:
        return
    mailbox(send.sender, ("send", "from"))
    lists: Mapping[Key, Sequence[str]] = (
        {(group,): own for group, own in send.to.items()} if isinstance(send.to, dict) else {(): send.to}
    )
    if not any(lists.values()):
        raise SpecError(Message("`send` needs at least one address under `to`."), ("send", "to"))
    for key, texts in lists.items():
        for i, text in enumerate(texts):
            mailbox(text, ("send", "to", *key, i))
    if isinstance(send.to, dict) and spec.each is None:
        message = Message("Addresses by group need `each`. Add it, or give one list of addresses.")
        raise SpecError(message, ("send", "to"))
    if send.when == "changed" and spec.history is None:
        message = Message("`when: changed` compares with earlier runs. Add `history: FOLDER`.")
        raise SpecError(message, ("send", "when"))
