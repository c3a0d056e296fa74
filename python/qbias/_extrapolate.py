"""Richardson-Romberg extrapolation of averages from a user's own loop."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._layout import Floats, floats
from ._options import Numbers, extrapolation_word, items
from ._warnings import QbiasWarning, issue, listed


@dataclass(frozen=True)
class Extrapolated:
    """The limit α → 0 of some averages. Its arrays have the shape of one table."""

    estimate: Floats
    stderr: Floats
    """Across the replicas; NaN for a single one."""
    lower: Floats
    """With `upper`, an interval for each element: 95% for the noise, plus the `remainder`."""
    upper: Floats
    remainder: Floats
    """A guess of the bias that is left. It misses a bias that does not change with α, as from rare large rewards."""
    remainder_source: str
    """ "heuristic", because tables have no transitions. `qbias.estimate` measures the remainder."""
    alpha: Floats
    """The step sizes, ascending."""
    mean: Floats
    """The mean over the replicas at each of them."""
    exponents: list[float]
    """The powers of α that were removed; empty if the estimate is the plain average."""
    weights: list[float]
    """What the means at the smallest step sizes were multiplied by."""
    warnings: list[QbiasWarning]


def extrapolate(
    tables: ArrayLike, alpha: Numbers, *, extrapolation: str | Numbers = "auto"
) -> Extrapolated:
    """Removes the bias of a constant step size from time averages, be they Q tables, weights or a network's outputs.

    Args:
        tables: Step sizes × replicas × any shape. Each is one run's average over time, after its burn-in. Replicas must
            be independent; the step sizes of one replica should share a seed. An element that is NaN or infinite
            in every table, such as a masked action, gets NaN.
        alpha: The step sizes, in the order of `tables`. Four in ratio 2 work best.
        extrapolation: "auto", "none" (or False), or the exponents to remove.
    """
    averages: Floats = np.ma.filled(np.ma.asarray(tables, dtype=float), np.nan)
    alphas = np.array(items(alpha), dtype=float)
    if averages.ndim < 2 or len(averages) != len(alphas) or averages.size == 0:
        raise ValueError(
            f"`tables` must be step sizes × replicas × any shape, with {len(alphas)} step sizes as in `alpha`, but its "
            f"shape is {averages.shape}. For a single replica, pass tables[:, None]"
        )
    is_finite = np.isfinite(averages)
    is_used = is_finite.any(axis=(0, 1))
    bad = np.argwhere(~is_finite & is_used) if is_used.any() else np.argwhere(~is_finite)
    if len(bad):
        raise ValueError(
            f"tables{bad[0].tolist()} is {averages[tuple(bad[0])]}. Did the run at α = {alphas[bad[0][0]]} diverge?"
        )

    order = np.argsort(alphas)
    averages = averages[order]
    by_replica = averages.swapaxes(0, 1)[..., is_used]
    how = extrapolation_word(extrapolation) or "auto"
    data = json.loads(_native.extrapolate(by_replica.tolist(), alphas[order].tolist(), how))
    found = data["extrapolated"]

    def table(values: Any) -> Floats:
        filled = np.full(averages.shape[2:], np.nan)
        filled[is_used] = floats(values, by_replica.shape[-1])
        return filled

    result = Extrapolated(
        estimate=table(found["mean"]),
        stderr=table(found["stderr"]),
        lower=table(found["lower"]),
        upper=table(found["upper"]),
        remainder=table(found["remainder"]),
        remainder_source=found["remainder_source"],
        alpha=alphas[order],
        mean=np.array([table(mean) for mean in by_replica.mean(axis=0)]),
        exponents=found["exponents"],
        weights=found["weights"],
        warnings=listed(data),
    )
    issue(result.warnings)
    return result
