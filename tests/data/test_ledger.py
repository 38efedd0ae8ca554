import pickle

import pytest

from reportgen.data.dataset import ROW
from reportgen.data.load import load_groups
from reportgen.errors import DataError, SpecError
from tests.data.tables import PLAIN, X, Y, labels, ledger, lines, spec_of

SALES = "shop,region,day,w,x,y\n" + lines(
    "{shop},{region},{x}/03/2024 18:00,{w},{i},{y}",
    region=["North", "South", "East"] * 4,
    x=range(13, 25),
    y=[*Y[:4], "", *Y[5:]],
    w=[1, 1, 1, 0, 0, 1, "", 2, 2, 2, 2, 2],
)


def test_a_row_counts_under_the_first_reason_that_applies(csv):
    exclude = [
        {"where": {"region": "south", "day": "2024-03-14"}, "why": "closed"},
        {"row": 3, "why": "already not kept"},
        {"where": {"shop": "gone"}, "why": "not in this export"},
    ]
    table = csv(
        SALES, rows={"keep": {"region": ["North", "South"]}, "exclude": exclude}, model={"weights": "w"}
    )
    assert ledger(table) == [
        ("not_kept", (3, 6, 9, 12)),
        ("excluded", (2,)),
        ("excluded", ()),
        ("excluded", ()),
        ("missing", (5, 7)),
        ("zero_weight", (4,)),
    ]
    assert (table.dropped[1].why, table.dropped[4].columns) == ("closed", {"y": 1, "w": 1})
    assert table.incomplete[ROW].tolist() == [5, 7]
    assert table.dataset.columns["region"].levels == ("North", "South")


@pytest.mark.parametrize(
    ("keep", "rows"),
    [
        ({"day": {"from": "2024-03-22", "to": "2024-03-23"}}, [10, 11]),
        ({"day": {"to": "2024-03"}, "x": [1, "2.0"]}, [1, 2]),
        ({"x": {"from": 11}}, [11, 12]),
    ],
)
@pytest.mark.parametrize("label", ["shop", "x", "day"])
def test_ranges_include_both_ends_even_on_a_label(csv, keep, rows, label):
    assert (
        csv(SALES, predictors=["region"], rows={"keep": keep, "label": label}).dataset[ROW].tolist() == rows
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"keep": {"region": ["North", "Suoth"]}}, "Did you mean 'South'"),
        ({"keep": {"x": {"from": 5, "to": 2}}}, "Swap"),
        ({"keep": {"day": {"from": "01/02/2024"}}}, "2024-03-31"),
        ({"exclude": {"row": 13, "why": "typo"}}, "no row 13"),
    ],
)
def test_a_wrong_filter_points_at_the_spec(csv, rows, message):
    with pytest.raises(SpecError, match=message) as caught:
        csv(SALES, rows=rows)
    assert caught.value.key[:2] == ("rows", *rows)


def test_an_unreadable_cell_is_not_quietly_filtered_out(csv):
    with pytest.raises(DataError, match="line 3: '2O21'"):
        csv("year,x,y\n2020,1,2\n2O21,2,3\n2022,3,5\n", rows={"keep": {"year": {"from": 2020}}})


def test_negative_weights_are_refused(csv):
    with pytest.raises(DataError, match=r"line 9: .*negative \(-2\)"):
        csv(SALES.replace(",2,8,", ",-2,8,"), model={"weights": "w"})


def test_no_rows_left_says_where_they_went(csv):
    with pytest.raises(DataError, match="No rows are left to use: 12 lack a value in 'y'"):
        csv("x,y\n" + lines("{x},"))


def test_the_hash_follows_the_values_used(csv):
    same = "y,other,x\n" + lines("{y:.3f},{i},{x}", x=X[::-1], y=Y[::-1]) + ",1,5\n"
    swapped = "x,y\n" + lines("{x},{y}", y=[Y[1], Y[0], *Y[2:]])
    hashes = [csv(content).sha256 for content in (PLAIN, same, swapped, PLAIN.replace("42.3", "42.4"))]
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 3


@pytest.fixture
def groups(tmp_path):
    def load(content, **keys):
        (tmp_path / "d.csv").write_text(content)
        return load_groups(spec_of(data="d.csv", each="region", **keys), tmp_path)

    return load


def test_a_group_has_its_own_rows_ledger_and_levels(groups, csv):
    found = groups(SALES + "shop M,,,1,5,5\nTotal,,,,1,1\n", rows={"label": "shop"})
    assert (found.names, found.ungrouped) == (("East", "North", "South"), 1)
    saved = pickle.dumps(found.table("South"))
    south = pickle.loads(saved)
    assert (south.group, south.rows_read, ledger(south)) == ("South", 4, [("missing", (5,))])
    assert labels(south, "shop") == ["shop B", "shop H", "shop K"]
    assert b"shop A" not in saved
    assert b"North" not in saved
    assert south.sha256 == csv(SALES, rows={"keep": {"region": "South"}}).sha256


def test_a_broken_group_fails_alone(groups):
    found = groups(SALES.replace("59.9", "oops") + "shop M,West,,1,5,\n")
    assert len(found.table("North").dataset) == 4
    with pytest.raises(DataError, match="line 4: 'oops'"):
        found.table("East")
    with pytest.raises(DataError, match="group 'West': No rows"):
        found.table("West")


def test_groups_that_the_spec_turns_down_get_no_report(groups):
    rows = {"keep": {"region": ["North", "East"]}, "exclude": {"where": {"region": "East"}, "why": "closed"}}
    assert groups(SALES, rows=rows).names == ("North",)


def test_a_group_without_the_reference_level_takes_its_first(groups):
    found = groups(SALES, predictors=["shop"], variables={"shop": {"reference": "shop D"}})
    assert [found.table(name).dataset.columns["shop"].reference for name in ("North", "East")] == [1, None]
