import re
import unicodedata

import pytest

from reportgen.output.files.names import folder_names, hashed_name

AWKWARD = [
    *(
        "..",
        ".",
        "../up",
        "/etc/cron.d",
        "a/b",
        "a\\b",
        "a-b",
        "a:b",
        "C:\\x",
        "",
        " ",
        "a\0b",
        "a\nb",
        "-rf",
    ),
    *("CON", "nul", "index.html", ".hidden", "ends.", "ends ", "North", "north", "Straße", "STRASSE"),
    *("é", "e\u0301", "x" * 300, "x" * 301, "𝐀" * 300, hashed_name("a/b")),
]


def test_awkward_names_get_safe_and_distinct_folders():
    folders = list(folder_names(AWKWARD).values())
    assert len({unicodedata.normalize("NFC", folder).casefold() for folder in folders}) == len(AWKWARD)
    assert all(re.fullmatch(r"\w[\w-]*", folder) and len(folder.encode()) < 255 for folder in folders)
    assert not {"con", "nul"} & {folder.lower() for folder in folders}


@pytest.mark.parametrize("name", ["North", "New York", "2024", "Forlì-Cesena", "東京", "store_7"])
def test_a_plain_name_is_its_own_folder(name):
    assert folder_names([name, "other"])[name] == name


def test_the_name_of_a_groups_history_never_changes():
    assert hashed_name("North") == "North-43f853bbb592"
