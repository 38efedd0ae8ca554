"""A mail server on this machine's loopback, with or without TLS."""

import email
import email.policy
import socket
import ssl
from contextlib import ExitStack
from urllib.parse import quote

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.runs.support import reportgen


class Inboxes:
    def __init__(self):
        self.envelopes, self.logins, self.secured = [], [], []
        self.refusals, self.data_reply, self.variables = {}, None, {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.data_reply:
            return self.data_reply
        self.envelopes.append(envelope)
        self.secured.append(server.transport.get_extra_info("ssl_object") is not None)
        return "250 OK"

    def of(self, address):
        own = (envelope for envelope in self.envelopes if address in envelope.rcpt_tos)
        return [email.message_from_bytes(one.content, policy=email.policy.default) for one in own]

    def run(self, *arguments, **variables):
        return reportgen("run", *arguments, "--send", "--jobs", 1, **self.variables | variables)


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def serve(authority, tmp_path):
    def start(tls=None, password=None, certified_as="127.0.0.1"):
        inboxes, context = Inboxes(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(certified_as).configure_cert(context)
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]

        def authenticate(server, session, envelope, mechanism, login):
            inboxes.logins.append(login.password.decode())
            is_right = login.password.decode() == password
            reply = None if is_right else f"535 {login.password.decode()} is wrong"
            return AuthResult(success=is_right, handled=False, message=reply)

        options = {"smtps": {"ssl_context": context}, "starttls": {"tls_context": context}}.get(tls, {})
        controller = Controller(
            inboxes,
            "127.0.0.1",
            port,
            ready_timeout=120,
            server_hostname="localhost",
            authenticator=authenticate,
            auth_require_tls=tls == "starttls",
            **options,
        )
        controller.start()
        servers.callback(controller.stop)
        login = f"me%40example.org:{quote(password, safe='')}@" if password else ""
        inboxes.variables = {
            "REPORTGEN_SMTP_URL": f"{'smtps' if tls == 'smtps' else 'smtp'}://{login}127.0.0.1:{port}",
            "SSL_CERT_FILE": tmp_path / "authority.pem",
        }
        return inboxes

    with ExitStack() as servers:
        yield start


@pytest.fixture
def inboxes(serve):
    return serve()
