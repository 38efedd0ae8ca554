"""Whether independent estimates of one figure differ by more than their errors."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from reportgen.inference.estimates import MOST_DF, Estimate, FTest


def heterogeneity(estimates: Sequence[Estimate]) -> FTest | None:
    """Welch's (1951) test: Cochran's Q, allowing for each standard error's degrees of freedom.

    Q alone finds differences too often among small groups. None with one estimate, or an exact one.
    """
    values, errors, dfs = np.array([(one.value, one.std_error, one.df) for one in estimates]).reshape(-1, 3).T
    count = len(values)
    if count < 2 or not (errors > 0).all():
        return None
    shares = (errors.min() / errors) ** 2
    shares /= shares.sum()
    q = np.sum(((values - shares @ values) / errors) ** 2)
    doubt = np.sum((1 - shares) ** 2 / np.minimum(dfs, MOST_DF)) / (count**2 - 1)
    f = float(q / (count - 1) / (1 + 2 * (count - 2) * doubt))
    return FTest(f, count - 1, float(special.fdtrc(count - 1, 1 / (3 * doubt), f)))
