"""TLS, logins, and what a failure shows."""

import pytest

from reportgen.output.mail import server
from tests.runs.support import groups, out, project, rows

SEND = {"to": "ann@example.org", "from": "reports@example.org"}
PASSWORD = "s3cr/et p@ss"


@pytest.fixture
def spec(tmp_path):
    return project(tmp_path, rows(60), send=SEND)


@pytest.mark.parametrize(
    ("tls", "password"), [("smtps", PASSWORD), ("starttls", PASSWORD), ("starttls", "pàrola")]
)
def test_mail_and_login_go_over_tls(serve, spec, tls, password):
    inboxes = serve(tls, password)
    assert inboxes.run(spec).returncode == 0
    assert inboxes.secured == [True] and inboxes.logins == [password]


@pytest.mark.parametrize("tls", ["smtps", "starttls"])
@pytest.mark.parametrize("fault", ["name", "authority"])
def test_a_certificate_is_verified_before_the_login(serve, spec, tls, fault):
    inboxes = serve(tls, PASSWORD, certified_as="other.example.org" if fault == "name" else "127.0.0.1")
    if fault == "authority":
        del inboxes.variables["SSL_CERT_FILE"]
    done = inboxes.run(spec)
    assert done.returncode == 1 and "cannot be trusted" in done.stderr
    assert inboxes.logins == inboxes.envelopes == [] and (out(spec) / "results.json").exists()


def test_only_a_loopback_host_may_go_without_tls(serve, spec, monkeypatch):
    assert all(map(server.is_loopback, ["localhost", "127.0.0.1", "::1"]))
    assert not any(map(server.is_loopback, ["localhost.example.org", "127.0.0.1.example.org", "192.0.2.1"]))
    monkeypatch.setattr(server, "is_loopback", lambda _: False)
    inboxes = serve(password=PASSWORD)
    done = inboxes.run(spec)
    assert done.returncode == 1 and "does not offer STARTTLS" in done.stderr
    assert inboxes.logins == inboxes.envelopes == []


def test_a_refused_login_is_tried_for_one_mail_only_and_shows_no_password(serve, tmp_path):
    inboxes = serve("starttls", "right")
    url = inboxes.variables["REPORTGEN_SMTP_URL"].replace("right", "hunter2")
    send = SEND | {"to": {"North": SEND["to"], "South": SEND["to"]}}
    done = inboxes.run(
        project(tmp_path, groups("North", "South"), each="region", send=send), REPORTGEN_SMTP_URL=url
    )
    assert (
        done.returncode == 1
        and done.stderr.count("refused the login") == 1
        and "Not mailed either" in done.stderr
    )
    assert "hunter2" not in done.stdout + done.stderr


def test_a_reply_that_repeats_the_password_is_masked(serve, spec):
    inboxes = serve("starttls", PASSWORD)
    inboxes.data_reply = f"552 Too large for {PASSWORD}"
    done = inboxes.run(spec)
    assert done.returncode == 1 and "552 Too large for ***" in done.stderr


@pytest.mark.parametrize(
    "url",
    [
        "",
        "hunter2",
        "imap://me:hunter2@127.0.0.1",
        "smtp://me:hunter2/x@127.0.0.1",
        "smtp://me:1#hunter2@127.0.0.1",
    ],
)
def test_a_faulty_address_is_refused_without_being_shown(monkeypatch, url):
    monkeypatch.setenv("REPORTGEN_SMTP_URL", url)
    with pytest.raises(server.InputError, match="REPORTGEN_SMTP_URL") as error:
        server.configured_server()
    assert "hunter2" not in str(error.value)
