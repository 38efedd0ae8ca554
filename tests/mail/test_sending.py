"""Who is mailed what, and when."""

import json

import polars as pl
import pytest

from tests.runs.support import contents, groups, out, project, reportgen, rows

ANN, BOB, SENDER = "ann@example.org", "bob@example.org", "reports@example.org"
SEND = {"to": [ANN, BOB], "from": SENDER}


def attached(mail):
    return {part.get_filename(): part.get_payload(decode=True) for part in mail.iter_attachments()}


def text(mail, kind="plain"):
    return " ".join(mail.get_body((kind,)).get_content().split())


def test_page_one_is_the_body_and_the_formats_are_attached(tmp_path, inboxes):
    spec = project(
        tmp_path, rows(60), formats=("html", "json", "junit"), send=SEND, commentary="Sales <rose>."
    )
    assert inboxes.run(spec).returncode == 0
    (mail,) = inboxes.of(ANN)
    headline = json.loads((out(spec) / "results.json").read_bytes())["headline"]
    assert inboxes.envelopes[0].rcpt_tos == [ANN, BOB] and inboxes.envelopes[0].mail_from == SENDER
    assert mail["Subject"] == "How are x and y linked?" and mail["Date"] and mail["Message-ID"]
    assert " ".join(headline.split()) in text(mail) and "Sales <rose>." in text(mail)
    assert "Sales &lt;rose&gt;." in text(mail, "html")
    (picture,) = (part for part in mail.walk() if part.get_content_type() == "image/png")
    assert f"cid:{picture['Content-ID'][1:-1]}" in text(mail, "html")
    assert attached(mail) == {
        name: (out(spec) / name).read_bytes() for name in ("report.html", "results.json")
    }
    assert not any(part.defects for part in mail.walk())
    assert inboxes.envelopes[0].content.isascii()


@pytest.mark.parametrize(("attach", "names"), [([], []), ("md", ["report.md"])])
def test_attach_chooses_the_files(tmp_path, inboxes, attach, names):
    inboxes.run(project(tmp_path, rows(60), formats=("md", "json"), send=SEND | {"attach": attach}))
    assert list(attached(inboxes.of(ANN)[0])) == names


@pytest.mark.parametrize(
    ("keys", "names"), [({}, ["report.md"]), ({"attach": ["rows"]}, ["rows.csv", "predictions.csv"])]
)
def test_rows_are_attached_only_on_request(tmp_path, inboxes, keys, names):
    formats = ("md", "rows", "xlsx")
    inboxes.run(project(tmp_path, rows(60), formats=formats, predict="data.csv", send=SEND | keys))
    assert list(attached(inboxes.of(ANN)[0])) == names


def test_nothing_goes_without_the_option(tmp_path, inboxes):
    assert reportgen("run", project(tmp_path, rows(60), send=SEND), **inboxes.variables).returncode == 0
    assert inboxes.envelopes == []


@pytest.mark.parametrize(
    ("when", "least", "mails"), [("always", 99, 0), ("changed", 99, 0), ("failed", 99, 1), ("failed", 9, 0)]
)
def test_a_failed_gate_holds_the_report_back_unless_it_is_asked_for(tmp_path, inboxes, when, least, mails):
    spec = project(
        tmp_path, rows(60), send=SEND | {"when": when}, gates={"min_rows": least}, history="history"
    )
    assert inboxes.run(spec).returncode == (3 if least > 60 else 0)
    assert [mail["Subject"].startswith("Gate failed") for mail in inboxes.of(ANN)] == [True] * mails


def test_only_news_is_mailed_when_changed(tmp_path, inboxes):
    counts, first = [], rows(300)
    for frame in (first, first, pl.concat([first, rows(10, 1)]), pl.concat([first, rows(200, 2, slope=4)])):
        inboxes.run(project(tmp_path, frame, send=SEND | {"when": "changed"}, history="history"))
        counts.append(len(inboxes.of(ANN)))
    assert counts == [1, 1, 1, 2]


@pytest.mark.parametrize(
    "keys",
    [
        {"send": SEND},
        {"send": SEND | {"when": "changed"}, "history": "history"},
        {"send": SEND, "history": "history", "gates": {"new_data": True}},
    ],
)
def test_a_retry_reaches_only_those_who_were_missed_and_with_the_same_mail(tmp_path, inboxes, keys):
    spec = project(tmp_path, rows(60), **keys)
    inboxes.refusals = {BOB: "450 Mailbox busy"}
    failed = inboxes.run(spec)
    assert (
        failed.returncode == 1
        and "450 Mailbox busy" in failed.stderr
        and (out(spec) / "results.json").exists()
    )
    assert inboxes.run(spec).returncode == 1
    inboxes.refusals = {}
    assert inboxes.run(spec).returncode == (3 if "gates" in keys else 0)
    assert [envelope.rcpt_tos for envelope in inboxes.envelopes] == [[ANN], [BOB]]
    assert inboxes.envelopes[0].content == inboxes.envelopes[1].content
    assert list(contents(out(spec))) == ["results.json"]


def test_a_run_after_one_that_went_through_mails_again(tmp_path, inboxes):
    spec = project(tmp_path, rows(60), send=SEND)
    inboxes.run(spec)
    inboxes.run(spec)
    assert len(inboxes.of(ANN)) == 2


def test_a_new_report_goes_to_everyone_after_a_failure(tmp_path, inboxes):
    inboxes.refusals = {BOB: "550 No such user"}
    inboxes.run(project(tmp_path, rows(60), send=SEND))
    inboxes.refusals = {}
    inboxes.run(project(tmp_path, rows(70), send=SEND))
    assert [envelope.rcpt_tos for envelope in inboxes.envelopes] == [[ANN], [ANN, BOB]]


def test_nobody_counts_as_reached_when_the_server_closes_halfway(tmp_path, inboxes):
    spec = project(tmp_path, rows(60), send=SEND)
    inboxes.refusals = {BOB: "421 Closing"}
    assert inboxes.run(spec).returncode == 1
    inboxes.refusals = {}
    inboxes.run(spec)
    assert [envelope.rcpt_tos for envelope in inboxes.envelopes] == [[ANN, BOB]]


def test_each_group_gets_only_its_own_report_and_a_retry_skips_those_served(tmp_path, inboxes):
    send = {"to": {"Northwick": ANN, "Southby": [BOB]}, "from": SENDER}
    spec = project(tmp_path, groups("Northwick", "Southby", "Eastham"), each="region", send=send)
    inboxes.refusals = {BOB: "450 Later"}
    assert inboxes.run(spec).returncode == 1
    inboxes.refusals = {}
    assert inboxes.run(spec).returncode == 0
    for address, own, other in ((ANN, "Northwick", BOB), (BOB, "Southby", ANN)):
        (mail,) = inboxes.of(address)
        whole = text(mail) + text(mail, "html") + str(mail.items()) + str(attached(mail))
        assert {name for name in ("Northwick", "Southby", "Eastham", other) if name in whole} == {own}


def test_a_group_that_is_not_there_is_an_error_and_the_rest_are_mailed(tmp_path, inboxes):
    send = {"to": {"North": ANN, "Suoth": BOB}, "from": SENDER}
    done = inboxes.run(project(tmp_path, groups("North", "South"), each="region", send=send))
    assert done.returncode == 2 and "Did you mean 'South'?" in done.stderr
    assert [envelope.rcpt_tos for envelope in inboxes.envelopes] == [[ANN]]


QUESTIONS = [{"title": "First?"}, {"title": "Second?", "response": "x", "predictors": ["y"]}]


@pytest.mark.parametrize(
    ("keys", "names"),
    [({"each": "region"}, ["North", "South"]), ({"questions": QUESTIONS}, ["First?", "Second?"])],
)
def test_a_batch_is_one_mail_with_its_index(tmp_path, inboxes, keys, names):
    spec = project(tmp_path, groups("North", "South"), formats=("md", "json"), send=SEND, **keys)
    assert inboxes.run(spec).returncode == 0
    (mail,) = inboxes.of(ANN)
    assert all(name in text(mail) and name in text(mail, "html") for name in names)
    assert attached(mail) == {"index.md": (out(spec) / "index.md").read_bytes()}


def test_one_failed_gate_holds_a_batch_back(tmp_path, inboxes):
    frame = pl.concat([groups("North"), rows(20, region="South")])
    assert (
        inboxes.run(project(tmp_path, frame, each="region", send=SEND, gates={"min_rows": 50})).returncode
        == 3
    )
    assert inboxes.envelopes == []


def test_a_question_with_other_recipients_is_kept_from_the_rest(tmp_path, inboxes):
    questions = [QUESTIONS[0], QUESTIONS[1] | {"send": {"to": BOB}}]
    inboxes.run(project(tmp_path, rows(60), questions=questions, send=SEND))
    assert [mail["Subject"] for mail in inboxes.of(ANN)] == ["First?"]
    assert [mail["Subject"] for mail in inboxes.of(BOB)] == ["First?", "Second?"]


@pytest.mark.parametrize(
    "title",
    [
        "Two\r\nBcc: lines@example.org",
        "=?utf-8?q?Two=0ABcc:_x?= " * 4,
        "Qual è l’effetto, così lungo? " * 5,
        "w" * 150,
    ],
)
def test_users_text_stays_text_in_headers(tmp_path, inboxes, title):
    send = {"to": ["Rossi, Niccolò <ann@example.org>"], "from": f"Finance (weekly), \\ Ltd <{SENDER}>"}
    assert inboxes.run(project(tmp_path, rows(60), title=title, send=send)).returncode == 0
    (mail,) = inboxes.of(ANN)
    assert mail["Subject"].strip() == " ".join(title.split()) and "Bcc" not in mail
    assert [(one.display_name, one.addr_spec) for one in mail["To"].addresses] == [("Rossi, Niccolò", ANN)]
    assert mail["From"].addresses[0].display_name == "Finance (weekly), \\ Ltd"


def test_no_output_holds_an_address(tmp_path, inboxes):
    bent = rows(200).with_columns(y=pl.col("y") + pl.col("x") ** 2)
    spec = project(tmp_path, bent, formats=("html", "json", "md", "junit"), send=SEND, history="history")
    inboxes.refusals = {BOB: "550 No such user"}
    inboxes.run(spec)
    files = (
        contents(out(spec))
        | contents(tmp_path / "history")
        | {"": reportgen("suggest", spec).stdout.encode()}
    )
    assert json.loads(files["results.json"])["suggested_spec"] and ".reportgen-outbox" in files
    assert [
        name for name, held in files.items() if any(one.encode() in held for one in (ANN, BOB, SENDER))
    ] == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "needs recipients"),
        ({"send": SEND | {"to": f"{ANN}, {BOB}"}}, "not one mail address"),
        ({"send": SEND | {"from": f"{SENDER}\nBcc: {BOB}"}}, "not one mail address"),
        ({"send": SEND | {"to": []}}, "at least one address"),
        ({"send": SEND | {"to": {"North": ANN}}}, "need `each`"),
        ({"send": SEND | {"when": "changed"}}, "history"),
        ({"send": SEND | {"attach": ["pdf"]}}, "cannot be attached"),
    ],
)
def test_a_faulty_send_is_refused_before_any_report(tmp_path, inboxes, keys, words):
    spec = project(tmp_path, rows(60), **keys)
    done = inboxes.run(spec)
    assert done.returncode == 2 and words in done.stderr and ANN not in done.stderr
    assert not (out(spec) / "results.json").exists() and inboxes.envelopes == []
