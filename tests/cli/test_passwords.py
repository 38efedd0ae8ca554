import pytest

import reportgen as api
from reportgen.messages import redact
from tests.runs.support import contents, project, reportgen, rows

# None of these is ever connected to: each is refused as a path, or as a spec's key.
ADDRESSES = [
    "postgresql://ann:HUSH@localhost/shop",
    "postgresql+psycopg://ann:HUSH.HUSH@localhost",
    "mysql://ann:HUSH@HUSH/HUSH HUSH@localhost:3306/shop",
    "postgresql://ann:12HUSH,HUSH@localhost/shop",
    "postgresql://localhost/shop?user=ann&password=HUSH",
    "https://HUSH@localhost/sales.csv",
    "host=localhost password=HUSH dbname=shop",
    "host=localhost password = 'HUSH HUSH'",
    "Server=localhost;Pwd={HUSH;HUSH};Database=shop",
    "ann:HUSH@tcp(localhost)/shop",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_no_password_is_echoed(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = ("-y", "y", "-x", "x")
    (tmp_path / "typo.yaml").write_text(
        f"data: {{url:{address}, query: SELECT 1}}\nresponse: y\npredictors: x"
    )
    good, as_path = project(tmp_path, rows(30)), project(tmp_path, name="path", data=address)
    for arguments in (
        ("init", address),
        ("run", address),
        ("run", good, "-q", address),
        ("check", good, address),
        ("run", "--data", address, *model, "--format", "junit"),
        ("run", good, f"--url={address}"),
        (address,),
        ("run", as_path),
        ("run", "typo.yaml"),
    ):
        done = reportgen(*arguments, GITHUB_ACTIONS="true")
        assert done.returncode == 2
        assert "HUSH" not in done.stdout + done.stderr, arguments
    assert "HUSH" not in str(list(contents(tmp_path)))
    for arguments in ([address], [{"response": "y", "predictors": ["x"]}, address]):
        with pytest.raises(api.InputError) as refusal:
            api.build(*arguments)
        assert "HUSH" not in repr(refusal.value)
    assert "HUSH" not in str(api.build(as_path, rows(30)).to_dict())


@pytest.mark.parametrize(
    "text",
    [
        "'url' must be sqlite:///FILE or postgresql://USER:${PASSWORD}@HOST/DATABASE.",
        "No Dask scheduler answers at 'tcp://localhost:8786'.",
        "spec.yaml, line 3: the cell 'ann@example.org' at 12:30 is not a number",
        r"There is no file 'C:\Users\ann@work\sales.csv'.",
    ],
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text
