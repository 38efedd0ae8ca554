"""The SMTP server that REPORTGEN_SMTP_URL names, and sending through it."""

import base64
import ipaddress
import os
import smtplib
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from reportgen.errors import InputError, MachineError
from reportgen.messages import Message

URL_VARIABLE = "REPORTGEN_SMTP_URL"
_TIMEOUT = 60  # seconds, for each reply
_LONGEST_REPLY = 200
_AUTHENTICATED = 235


class ServerUnusableError(MachineError):
    """No mail can go through this server for now."""


@dataclass(frozen=True)
class SmtpServer:
    host: str
    port: int
    is_implicit_tls: bool
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    def send(self, message: bytes, sender: str, recipients: Sequence[str]) -> dict[str, str]:
        """It gives the server's reply for each recipient that was not reached."""
        with self._session() as session:
            try:
                refused = session.sendmail(sender, recipients, message)
            except smtplib.SMTPRecipientsRefused as error:
                # Nothing was sent. When the server closes halfway, the error lists only those tried so far.
                last = list(error.recipients.values())[-1]
                refused = {address: error.recipients.get(address, last) for address in recipients}
            except (smtplib.SMTPSenderRefused, smtplib.SMTPDataError) as error:
                raise MachineError(
                    Message("The mail server refused the mail: {reply}", reply=self._cause(error))
                ) from None
            # The mail is accepted by now, whatever becomes of the goodbye.
            with suppress(OSError):
                session.quit()
        return {address: self._reply(*reply) for address, reply in refused.items()}

    @contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        try:
            context = ssl.create_default_context()  # smtplib's own checks no certificate
            session = (
                smtplib.SMTP_SSL(self.host, self.port, timeout=_TIMEOUT, context=context)
                if self.is_implicit_tls
                else smtplib.SMTP(self.host, self.port, timeout=_TIMEOUT)
            )
            with closing(session):
                session.ehlo_or_helo_if_needed()
                if not self.is_implicit_tls:
                    self._secure(session, context)
                if self.user:
                    self._log_in(session)
                yield session
        except ssl.SSLCertVerificationError as error:
            message = Message(
                "The certificate of the mail server {host} cannot be trusted: {cause}. Check the name in "
                "REPORTGEN_SMTP_URL or, for a private authority, set SSL_CERT_FILE.",
                host=self.host,
                cause=error.verify_message.rstrip("."),
            )
            raise ServerUnusableError(message) from None
        except smtplib.SMTPAuthenticationError as error:
            message = Message(
                "The mail server {host} refused the login (code {code}). Check the user and the password in "
                "REPORTGEN_SMTP_URL.",
                host=self.host,
                code=error.smtp_code,
            )
            raise ServerUnusableError(message) from None
        except OSError as error:  # smtplib's and ssl's errors too
            message = Message(
                "Cannot send through the mail server {host}, port {port}: {cause}",
                host=self.host,
                port=self.port,
                cause=self._cause(error),
            )
            raise ServerUnusableError(message) from None

    def _secure(self, session: smtplib.SMTP, context: ssl.SSLContext) -> None:
        if session.has_extn("starttls"):
            session.starttls(context=context)
            session.ehlo()
        elif not is_loopback(self.host):
            message = Message(
                "The mail server {host} does not offer STARTTLS, so nothing was sent to it. Only a server on "
                "this machine may go without TLS. Try smtps:// and port 465.",
                host=self.host,
            )
            raise ServerUnusableError(message)

    def _log_in(self, session: smtplib.SMTP) -> None:
        if (self.user + self.password).isascii():
            session.login(self.user, self.password)
            return
        # smtplib encodes a login as ASCII, and RFC 4616 allows UTF-8.
        code, reply = session.docmd("AUTH", f"PLAIN {_base64(self._plain_login)}")
        if code != _AUTHENTICATED:
            raise smtplib.SMTPAuthenticationError(code, reply)

    @property
    def _plain_login(self) -> str:
        return f"\0{self.user}\0{self.password}"

    def _cause(self, error: OSError) -> str:
        if isinstance(error, smtplib.SMTPResponseException):
            return self._reply(error.smtp_code, error.smtp_error)
        return self._without_password(error.strerror or str(error))

    def _reply(self, code: int, text: bytes | str) -> str:
        words = self._without_password(text.decode(errors="replace") if isinstance(text, bytes) else text)
        return f"{code} {' '.join(words.split())[:_LONGEST_REPLY]}"

    def _without_password(self, text: str) -> str:
        """A server may repeat what it was told."""
        for secret in (
            (_base64(self._plain_login), _base64(self.password), self.password) if self.password else ()
        ):
            text = text.replace(secret, "***")
        return text


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


def is_loopback(host: str) -> bool:
    """By its name alone: any other may resolve elsewhere tomorrow."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def configured_server() -> SmtpServer:
    """No error quotes the address, as a password that is not escaped can land in any part of it."""
    if not (url := os.environ.get(URL_VARIABLE, "").strip()):
        message = Message(
            "--send needs a mail server. Set REPORTGEN_SMTP_URL to an address that starts with smtps:// or "
            "smtp://."
        )
        raise InputError(message)
    with suppress(ValueError):
        parts = urlsplit(url)
        is_whole = parts.path in ("", "/") and not (parts.query or parts.fragment)
        if parts.scheme in ("smtp", "smtps") and parts.hostname and is_whole:
            host, is_implicit_tls = parts.hostname.encode("idna").decode(), parts.scheme == "smtps"
            port = parts.port or (465 if is_implicit_tls else 25 if is_loopback(host) else 587)
            login = (unquote(part or "") for part in (parts.username, parts.password))
            return SmtpServer(host, port, is_implicit_tls, *login)
    message = Message(
        "REPORTGEN_SMTP_URL is not the address of a mail server. It starts with smtps:// or smtp://, and "
        "ends with the host and its port. In a password, write / as %2F, ? as %3F, # as %23 and % as %25."
    )
    raise InputError(message)
