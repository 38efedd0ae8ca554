"""Random simulated tables, each with a model written both as a spec and as a statsmodels formula."""

import numpy as np
import pandas as pd

import reportgen

MODELS = [
    (["a"], "a"),
    (["a", "b", "c"], "a + b + c"),
    (["log(a)", "b"], "np.log(a) + b"),
    (["poly(a, 3)", "b"], "a + I(a**2) + I(a**3) + b"),
    (["a", "g"], "a + g"),
    (["a * b"], "a * b"),
    (["a * g", "c"], "a * g + c"),
    (["g * h"], "g * h"),
    (["poly(b, 2) * h"], "(b + I(b**2)) * h"),
]


def random_table(seed, n=None):
    rng = np.random.default_rng(seed)
    n = n or int(rng.integers(60, 200))
    table = pd.DataFrame(
        {
            "a": rng.lognormal(1, 0.4, n),
            "b": rng.normal(3, 2, n),
            "c": rng.uniform(-5, 5, n),
            "g": rng.permutation(np.resize(["north", "south", "west"], n)),
            "h": np.resize(["off", "on"], n),
            "w": rng.uniform(0.5, 4, n),
            "unit": rng.integers(0, 15, n),
            "t": np.arange(n),
        }
    )
    noise = rng.normal(size=n) * (1 + 0.2 * table.a)
    table["y"] = 40 + table.a - 0.5 * table.b + (table.g == "west") * table.c + noise
    return table


def results(table, predictors, **spec):
    spec = {"response": "y", "predictors": predictors, **spec}
    spec["model"] = {"standard_errors": "classical"} | spec.get("model", {})
    return reportgen.build(spec, data=table).to_dict()


def our_name(name):
    """A statsmodels term as ours, with the sides of an interaction in one order."""
    for theirs, ours in (("Intercept", "(Intercept)"), ("np.", ""), ("[T.", "["), (" ** ", "^")):
        name = name.replace(theirs, ours)
    return sides(":".join(side[2:-1] if side.startswith("I(") else side for side in name.split(":")))


def sides(name):
    return frozenset(name.split(":"))


def column(rows, key):
    return [row[key] for row in rows]


def cr2(design, response, units, contrast):
    """A contrast's standard error and degrees of freedom, from Bell and McCaffrey's n × n matrices."""
    design, response = np.asarray(design, float), np.asarray(response, float)
    inverse = np.linalg.pinv(design)
    annihilator = np.eye(len(design)) - design @ inverse
    loadings = []
    for unit in np.unique(units):
        own = np.flatnonzero(units == unit)
        sizes, axes = np.linalg.eigh(annihilator[np.ix_(own, own)])
        root = axes * np.where(sizes > 1e-9, 1 / np.sqrt(np.abs(sizes) + 1e-300), 0) @ axes.T
        loadings.append(annihilator[:, own] @ root @ (np.asarray(contrast) @ inverse)[own])
    loadings = np.array(loadings)
    eigenvalues = np.linalg.eigvalsh(loadings @ loadings.T)
    return np.linalg.norm(loadings @ response), eigenvalues.sum() ** 2 / np.sum(eigenvalues**2)
