from typing import get_args

import pytest

from reportgen.spec.schema import Field
from tests.checks.studies import judged, line


@pytest.mark.parametrize(
    ("study", "level"),
    [
        ({"field": "psychology"}, "high"),
        ({"field": "engineering"}, "low"),
        ({"field": "engineering", "r_squared": {"low": 0.3, "high": 0.8}}, "usual"),
    ],
)
def test_the_same_fit_counts_differently_by_yardstick(study, level):
    rating = judged(line(slope=0.4)[0], study=study).fit_rating
    assert (rating.chosen.level, rating.others) == (level, ())


def test_with_no_yardstick_every_field_is_offered():
    rating = judged(line()[0]).fit_rating
    assert (rating.chosen, {one.field for one in rating.others}) == (None, set(get_args(Field)))


@pytest.mark.parametrize(("slope", "is_weak"), [(0.1, True), (1, False)])
def test_a_fit_that_barely_beats_the_mean_is_weak(slope, is_weak):
    assert judged(line(slope=slope)[0]).fit_rating.is_weak is is_weak


def test_an_uncentred_r_squared_gets_no_adjective_and_is_compared_with_the_mean():
    rating = judged(line()[0], model={"intercept": False}, study={"field": "social"}).fit_rating
    assert (rating.chosen, rating.others, rating.is_weak) == (None, (), True)
