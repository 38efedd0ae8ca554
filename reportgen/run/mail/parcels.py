"""From the reports and indexes of a spec to its mails, each with its recipients."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from reportgen.document.letter import Letter, index_letter, report_letter
from reportgen.errors import SpecError, suggest
from reportgen.messages import Message
from reportgen.output.formats import FILE_NAMES, INDEX_NAMES, PREDICTIONS
from reportgen.run.batch.events import Failed, Indexed, Written
from reportgen.run.batch.specs import LoadedSpec
from reportgen.spec.schema import Format, Mail


class Parcel(Struct, frozen=True, eq=False):
    """One mail, whether or not it is due."""

    loaded: LoadedSpec
    send: Mail
    group: str | None
    folder: Path
    recipients: Sequence[str]
    reports: Sequence[Written]
    files: Mapping[str, Path]  # by the name that each is attached under
    letter: Callable[[Sequence[str]], Letter]  # for those names

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256("".join(report.fingerprint for report in self.reports).encode()).hexdigest()

    @property
    def failed_gates(self) -> set[str]:
        return {name for report in self.reports for name, _ in report.synopsis.failed_gates}

    @property
    def is_news(self) -> bool:
        """A first run is."""
        return any(report.synopsis.status in (None, "changed") for report in self.reports)


class Sender:
    """Follows the events of one spec or question that has a `send`."""

    def __init__(self, loaded: LoadedSpec, send: Mail) -> None:
        self.loaded, self._send = loaded, send
        self._outcomes: list[Written | Failed] = []
        written = {format for one in (loaded, *loaded.questions) for format in one.spec.output.formats}
        self._formats = (
            _usual_formats(loaded.spec.output.formats) if send.attach is None else list(send.attach)
        )
        if lacking := [format for format in self._formats if format not in written]:
            message = Message(
                "'{format}' cannot be attached, as this run does not write it. Add it to the formats.",
                format=lacking[0],
            )
            raise SpecError(message, ("send", "attach"))

    def parcel_for(self, event: Written | Failed | Indexed) -> Parcel | None:
        """Once an event completes one."""
        loaded, to = self.loaded, self._send.to
        if event.spec != loaded.name or not (loaded.questions or event.question == loaded.question):
            return None
        if isinstance(event, Indexed):
            # An index holds every group, so it is only for those who may see them all.
            return (
                self._of_index(event, to)
                if event.question == loaded.question and not isinstance(to, dict)
                else None
            )
        self._outcomes.append(event)
        if isinstance(event, Failed):
            return None
        if isinstance(to, dict):
            return self._of_report(event, own) if (own := to.get(event.group or "")) else None
        return None if loaded.questions or loaded.spec.each else self._of_report(event, to)

    def check_groups(self) -> None:
        """At the end. Whoever is listed under a name that no group has got nothing."""
        groups = [outcome.group for outcome in self._outcomes if outcome.group is not None]
        named = self._send.to if groups and isinstance(self._send.to, dict) else {}
        if unknown := next((name for name, own in named.items() if own and name not in groups), None):
            message = Message(
                "No group is called '{name}', so its recipients got no mail. {hint}",
                name=unknown,
                hint=suggest(unknown, groups),
            )
            raise SpecError(message, ("send", "to", unknown))

    def _of_report(self, report: Written, recipients: Sequence[str]) -> Parcel:
        assert report.first_page is not None
        files = {path.name: path for path in _files(report, self._formats, FILE_NAMES)}
        letter = partial(report_letter, self.loaded.words, report.first_page.document)
        return Parcel(
            self.loaded, self._send, report.group, report.folder, recipients, [report], files, letter
        )

    def _of_index(self, index: Indexed, recipients: Sequence[str]) -> Parcel | None:
        reports, folder = [one for one in self._outcomes if isinstance(one, Written)], self.loaded.folder
        if not reports:
            return None
        formats, is_chosen = self._formats, self._send.attach is not None
        if not is_chosen and {"pdf", "docx"} & set(formats):
            formats = [format for format in formats if format != "html"]  # its links would lead nowhere
        paths = list(_files(index, formats, INDEX_NAMES))
        made = {path.name for path in paths}
        owed = set(formats) & INDEX_NAMES.keys() & set(self.loaded.spec.output.formats)
        if any(INDEX_NAMES[format] not in made for format in owed):
            return None  # this machine could not make one, and the run fails with the reason
        if is_chosen:
            own = [format for format in formats if format not in INDEX_NAMES]
            paths += [path for report in reports for path in _files(report, own, FILE_NAMES)]
        files = {"-".join(path.relative_to(folder).parts): path for path in paths}
        letter = partial(index_letter, self.loaded.words, index.index)
        return Parcel(self.loaded, self._send, None, folder, recipients, reports, files, letter)


def senders_of(loaded: LoadedSpec) -> Iterator[Sender]:
    """Questions go in one mail only if they all go to the same list, since their index shows them all."""
    send = loaded.spec.send
    is_shared = (
        send and not isinstance(send.to, dict) and all(one.spec.send == send for one in loaded.questions)
    )
    for one in [loaded] if is_shared or not loaded.questions else loaded.questions:
        if one.spec.send:
            with one.origin.locating_errors():
                sender = Sender(one, one.spec.send)
            yield sender


def _usual_formats(written: Sequence[Format]) -> list[Format]:
    """Rows leave the machine only if `attach` names them, and a workbook then holds them too."""
    kept_back = {"junit", *(("rows", "xlsx") if "rows" in written else ())}
    return [format for format in written if format not in kept_back]


def _files(
    event: Written | Indexed, formats: Sequence[Format], names: Mapping[Format, str]
) -> Iterator[Path]:
    written = {path.name: path for path in event.delivery.written}
    wanted = [*(names.get(format) for format in formats), *([PREDICTIONS] if "rows" in formats else [])]
    return (written[name] for name in dict.fromkeys(wanted) if name and name in written)
