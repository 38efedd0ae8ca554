import pytest

from reportgen.errors import SpecError
from reportgen.spec.convert import to_spec
from reportgen.spec.plan import bind
from reportgen.spec.terms import term_name

NAMES = ["y", "x", "g", "Cost (€) * month", "log(z)", "a,b", "Size", "size"]


def formula(*predictors):
    return bind(to_spec({"response": "y", "predictors": predictors}), NAMES).formula


@pytest.mark.parametrize(
    ("predictors", "terms"),
    [
        ([" X "], ["x"]),
        (["LOG( x )"], ["log(x)"]),
        (["x", "poly(x,3)"], ["poly(x, 3)"]),
        (["poly(log(x), 2) * g"], ["poly(log(x), 2)", "g", "poly(log(x), 2):g"]),
        (["x*g", "g * x"], ["x", "g", "x:g"]),
        (["Cost (€) * month", "size"], ["Cost (€) * month", "size"]),
        (["log(`Cost (€) * month`) * `a,b`"], ["log(Cost (€) * month)", "a,b", "log(Cost (€) * month):a,b"]),
    ],
)
def test_terms_and_their_way_back_to_a_spec(predictors, terms):
    parsed = formula(*predictors)
    assert [term_name(term) for term in parsed.terms] == terms
    assert set(formula(*parsed.entries).terms) == set(parsed.terms)


def test_a_columns_name_comes_before_the_grammar():
    assert formula("log(z)").predictors == ("log(z)",)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("SIZE", "any of 2 columns"),
        ("x * x", "poly"),
        ("x * g * size", "more than two"),
        ("poly(x, 13)", "from 1 to 12"),
        ("x + g", "A term is"),
        ("__import__('os').getcwd()", "no column"),
        ("log(y)", "is the response"),
    ],
)
def test_refusals_point_at_the_entry(entry, message):
    with pytest.raises(SpecError, match=message) as caught:
        formula("g", entry)
    assert caught.value.key == ("predictors", 1)
