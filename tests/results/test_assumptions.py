import pytest

from tests.checks.studies import judged, line, panel


def statuses(table, **spec):
    return {one.name: one.status for one in judged(table, **spec).assumptions}


def test_clean_data_meets_all_that_data_can_show():
    assert statuses(line()[0]) == {
        "linear": "holds",
        "measured_exactly": "not_checkable",
        "quantities": "holds",
        "variation": "holds",
        "distinct_predictors": "holds",
        "errors": "holds",
        "random_sample": "not_checkable",
    }


def test_a_check_without_power_never_says_that_it_holds():
    found = statuses(line(8)[0])
    assert (found["linear"], found["errors"]) == ("too_few_rows", "too_few_rows")


def test_a_failure_names_its_finding():
    table, _ = line()
    linear = judged(table.assign(y=table.y + table.x**2)).assumptions[0]
    assert (linear.status, linear.because) == ("fails", ("curvature",))


def test_clustering_does_not_make_errors_independent():
    assert statuses(panel(40))["errors"] == "fails"


@pytest.mark.parametrize(("sampling", "status"), [("random", "holds"), ("convenience", "fails")])
def test_sampling_is_taken_from_the_spec(sampling, status):
    assert statuses(line()[0], study={"sampling": sampling})["random_sample"] == status
