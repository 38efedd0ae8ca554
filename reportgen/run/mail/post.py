"""Sending each mail that is due, to those who do not have it yet."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from reportgen.errors import InputError, MachineError, errors_in
from reportgen.messages import Message, joined
from reportgen.output.files.writing import locking_folders
from reportgen.output.mail.message import addressed, compose
from reportgen.output.mail.outbox import Dispatch, Outbox
from reportgen.output.mail.server import ServerUnusableError, configured_server
from reportgen.run.batch.events import Event, Failed, Indexed, Mailed, Written
from reportgen.run.batch.specs import LoadedSpec
from reportgen.run.mail.parcels import Parcel, senders_of
from reportgen.spec.mail import Mailbox, mailbox, mailboxes

_FAILED_BY_A_RETRY = {"new_data"}  # the run that could not send is in the history by then


class Post:
    """It refuses a call that could send nothing, before any report is made or any history grows."""

    def __init__(self, specs: Sequence[LoadedSpec | Failed]) -> None:
        valid = [loaded for loaded in specs if isinstance(loaded, LoadedSpec)]
        self._senders = [sender for loaded in valid for sender in senders_of(loaded)]
        self._done: list[Outbox] = []
        self._is_clean, self._is_server_down = True, False
        if not self._senders and len(valid) < len(specs):
            return  # their own errors come first
        with errors_in(valid[0].spec.language):
            if not self._senders:
                raise InputError(
                    Message("--send needs recipients. Add `send` to the spec, with `to` and `from`.")
                )
            self._server = configured_server()

    def following(self, events: Iterable[Event]) -> Iterator[Event]:
        """The run's events, each followed by what became of any mail that it completes."""
        for event in events:
            yield event
            self._is_clean &= not isinstance(event, Failed)
            if isinstance(event, Written | Failed | Indexed):
                for parcel in filter(None, [sender.parcel_for(event) for sender in self._senders]):
                    yield self._outcome(parcel)
        for sender in self._senders:
            try:
                with sender.loaded.origin.locating_errors():
                    sender.check_groups()
            except InputError as error:
                yield self._event(sender.loaded, None, error)
        # Until a run goes through whole, the next may be its retry.
        for outbox in self._done if self._is_clean else ():
            outbox.clear()

    def _outcome(self, parcel: Parcel) -> Mailed:
        try:
            with parcel.loaded.origin.locating_errors(), locking_folders([parcel.folder]):
                return self._event(parcel.loaded, parcel.group, self._post(parcel))
        except Exception as error:
            return self._event(parcel.loaded, parcel.group, error)

    def _event(self, loaded: LoadedSpec, group: str | None, outcome: str | Exception) -> Mailed:
        self._is_clean &= not isinstance(outcome, Exception)
        return Mailed(loaded.name, loaded.question, group, outcome, loaded.spec.language)

    def _post(self, parcel: Parcel) -> str:
        outbox, when, failed = Outbox(parcel.folder), parcel.send.when, parcel.failed_gates
        earlier = outbox.read()
        same = earlier if earlier and earlier.fingerprint == parcel.fingerprint else None
        waiting = same if same and same.message and same.attached == tuple(parcel.files) else None
        if when == "failed" and not failed:
            outbox.clear()
            return Message("Not mailed, as no gate failed.")
        if when != "failed" and failed and not (waiting and failed <= _FAILED_BY_A_RETRY):
            is_served = same and all(same.has_reached(one.address) for one in mailboxes(parcel.recipients))
            if is_served and failed <= _FAILED_BY_A_RETRY:
                self._done.append(outbox)
                return Message("Not mailed again: every recipient has this report.")
            self._is_clean = False
            return Message("Not mailed, as a gate failed.")
        is_due = when != "changed" or parcel.is_news
        if not is_due and not (earlier and earlier.message):
            self._done.append(outbox)
            return Message("Not mailed, as nothing has changed.")
        # News that someone never got is still owed to them, though the report has moved on.
        return self._send(parcel, outbox, waiting or self._dispatch(parcel, same if is_due else earlier))

    def _dispatch(self, parcel: Parcel, earlier: Dispatch | None) -> Dispatch:
        files = {name: path.read_bytes() for name, path in parcel.files.items()}
        message = compose(parcel.letter(list(files)), parcel.loaded.look, files, mailbox(parcel.send.sender))
        fresh = Dispatch(parcel.fingerprint, tuple(files), message)
        return replace(fresh, salt=earlier.salt, reached=earlier.reached) if earlier else fresh

    def _send(self, parcel: Parcel, outbox: Outbox, dispatch: Dispatch) -> str:
        everyone = mailboxes(parcel.recipients)
        lacking = [one.address for one in everyone if not dispatch.has_reached(one.address)]
        refused = {}
        if lacking:
            outbox.write(dispatch)
            refused = self._hand_over(dispatch, mailbox(parcel.send.sender), everyone, lacking)
        dispatch = dispatch.reaching(address for address in lacking if address not in refused)
        outbox.write(dispatch if refused else replace(dispatch, message=b""))
        if refused:
            replies = (
                Message("The mail server refused {address} ({reply}).", address=address, reply=reply)
                for address, reply in refused.items()
            )
            advice = Message("The report is written. Run again with --send to mail only those not reached.")
            raise MachineError(joined(" ", [*replies, advice]))
        self._done.append(outbox)
        if not lacking:
            return Message("Not mailed again: every recipient has this report.")
        return Message("Recipients mailed: {count:,}.", count=len(lacking))

    def _hand_over(
        self, dispatch: Dispatch, sender: Mailbox, everyone: Sequence[Mailbox], lacking: Sequence[str]
    ) -> dict[str, str]:
        if self._is_server_down:  # each further try could wait a minute, or lock the account
            raise MachineError(
                Message("Not mailed either. Run again with --send once the server can be used.")
            )
        try:
            return self._server.send(addressed(dispatch.message, sender, everyone), sender.address, lacking)
        except ServerUnusableError:
            self._is_server_down = True
            raise
