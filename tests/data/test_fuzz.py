from benchmarks.fuzz import fuzz


def test_mangled_input_is_read_or_refused_and_never_crashes():
    cases, crashes = fuzz(range(350), seconds=float("inf"))
    assert (cases.total(), crashes) == (350, {})
