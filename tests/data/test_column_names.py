"""What the names of columns suggest."""

import pytest

from reportgen.data import column_names

CASES = {
    "mentions_year": (
        "Year|YrSold|yearbuilt|birth_year|anno|FY|Geburtsjahr",
        "lifetime|overtime|syrup|annual",
    ),
    "mentions_identifier": ("id|StoreID|zip code|CUSTOMER_ID|codice_cliente", "paid|width|monkey"),
    "is_unit_name": ("store|Store No|patient_id|nome scuola", "store size|no|students"),
    "is_calendar_name": ("month|Mese|Quarter|weekday", "sales per month|months"),
    "is_row_counter_name": ("#|Unnamed: 0|rownames|Row No", "rowing|price index"),
    "mentions_date": ("created_at|OrderDate|ts", "at|bat|update rate"),
}


@pytest.mark.parametrize("rule", CASES)
def test_a_name_counts_by_its_words(rule):
    yes, no = (names.split("|") for names in CASES[rule])
    assert list(filter(getattr(column_names, rule), [*yes, *no])) == yes


def test_years_need_the_values_as_well_as_the_name():
    assert column_names.holds_years("year", 1990, 2020)
    assert not column_names.holds_years("years", 1, 40)
    assert not column_names.holds_years("weight", 1990, 2020)


@pytest.mark.parametrize("name", ["YearsAtCompany", "days_in_hospital", "distance to school"])
def test_a_time_or_a_distance_is_no_label_whatever_word_ends_it(name):
    assert not column_names.is_label_name(name)
