from benchmarks.fuzz import fuzz


def test_mangled_input_is_read_or_refused_and_never_crashes():
    cases, crashes = fuzz(range(1_500), seconds=float("inf"))
    assert (cases.total(), crashes) == (1_500, {})
