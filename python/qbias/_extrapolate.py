"""Richardson-Romberg extrapolation of averages from a user's own loop."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._layout import Floats, floats
from ._options import Numbers, as_json, items
from ._warnings import QbiasWarning, issue, listed

# A printed result shows this many elements.
SHOWN = 8


@dataclass(frozen=True, repr=False)
class Extrapolated:
    """The limit α → 0 of some averages. Its arrays have the shape of one table."""

    estimate: Floats
    stderr: Floats
    """Across the replicas; NaN for a single one."""
    lower: Floats
    """With `upper`, intervals that hold for all elements at once. NaN unless the averages follow a clean power of α."""
    upper: Floats
    remainder: Floats
    """The part of an interval that allows for the bias which is left."""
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

    @property
    def bias(self) -> Floats:
        """The mean at each step size, less the estimate."""
        return self.mean - self.estimate

    def __repr__(self) -> str:
        used = ", ".join(f"{alpha:g}" for alpha in self.alpha[: len(self.weights)])
        powers = ", ".join(f"{power:g}" for power in self.exponents)
        how = f"Extrapolated from α = {used}, exponents {powers}"
        lines = [how if powers else f"The plain average at α = {used}"]
        bias = f"bias at α = {self.alpha[0]:g}"
        lines.append(f"  {'element':<12}{'estimate':>13}{'interval':>28}{bias:>22}")
        sizes = np.nan_to_num(np.abs(self.bias[0]), nan=-1.0).ravel()
        for position in np.sort(np.argsort(-sizes, kind="stable")[:SHOWN]):
            index = tuple(int(i) for i in np.unravel_index(position, self.estimate.shape))
            lower, upper = self.lower[index], self.upper[index]
            interval = "–" if np.isnan(lower) else f"[{lower:.6g}, {upper:.6g}]"
            lines.append(
                f"  {list(index)!s:<12}{self.estimate[index]:>13.6g}{interval:>28}{self.bias[0][index]:>22.3g}"
            )
        if sizes.size > SHOWN:
            lines.append(f"  Shown: the {SHOWN} of {sizes.size} elements with the largest bias.")
        return "\n".join(lines + [f"warning: {warning}" for warning in self.warnings])


def extrapolate(
    tables: ArrayLike,
    alpha: Numbers,
    *,
    extrapolation: str | Numbers = "auto",
    first_half: ArrayLike | None = None,
) -> Extrapolated:
    """Removes the bias of a constant step size from time averages, be they Q tables, weights or a network's outputs.

    Args:
        tables: Step sizes × replicas × any shape. Each is one run's average over time, after its burn-in. Replicas must
            be independent; the step sizes of one replica should share a seed. An element that is NaN or infinite
            in every table, such as a masked action, gets NaN.
        alpha: The step sizes, in the order of `tables`. Four in ratio 2 work best.
        extrapolation: "auto", "none" (or False), or the exponents to remove.
        first_half: As `tables`, but averaged over only the first half of the same steps. An element that still drifts
            between the halves then gets a warning, and no interval.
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

    def for_native(values: Floats) -> NDArray[Any]:
        return values[order].swapaxes(0, 1)[..., is_used]

    by_replica = for_native(averages)
    drifts = None
    if first_half is not None:
        early: Floats = np.ma.filled(np.ma.asarray(first_half, dtype=float), np.nan)
        if early.shape != averages.shape or not np.isfinite(for_native(early)).all():
            raise ValueError(
                f"`first_half` must have the shape {averages.shape} of `tables`, and be finite where they are"
            )
        drifts = (2 * (by_replica - for_native(early))).tolist()
    options = as_json({"alpha": alphas[order], "extrapolation": extrapolation})
    data = json.loads(_native.extrapolate(by_replica.tolist(), drifts, options))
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
