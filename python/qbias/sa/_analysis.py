"""The theory of a model at its root."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._layout import Floats
from ._model import Model, recorded
from ._record import Budget, Record


@dataclass(frozen=True, eq=False)
class Analysis:
    """A model at its root. The average of the iterates settles at `fixed_point` + α `coefficient` + O(α²)."""

    fixed_point: Floats
    """θ*, the root of the mean field."""
    coefficient: Floats
    """V, the sum of the next two."""
    memory_term: Floats
    curvature_term: Floats
    stationary_covariance: Floats = field(repr=False)
    """W. The iterates have a covariance of about αW."""
    asymptotic_covariance: Floats = field(repr=False)
    """An average over n steps has a covariance of about this over n."""
    noise_covariance: Floats = field(repr=False)
    """Σ, the long-run covariance of the increments."""
    jacobian: Floats = field(repr=False)
    """H, the derivative of the mean field, through the stationary law too."""
    stationary_law: Floats = field(repr=False)
    poisson_solution: Floats = field(repr=False)
    """G, as states × coordinates."""
    approximation: str = field(repr=False)
    """What `bias` gives: "exact" for a linear model, or else "first-order"."""
    model: Model = field(repr=False)

    def bias(self, alpha: float) -> Floats:
        """The bias at this step size: exact for a linear model, and else αV.

        The step size must be stable, and the root must attract the iterates from wherever they then roam.
        """
        return np.array(self._ask(_native.sa_bias, float(alpha)))

    @functools.cached_property
    def max_step_size(self) -> float:
        """For a linear model, the step size from which the iterates have no finite variance.

        For any other it is that from which θ* is unstable even without noise. Noise can make it so sooner.
        """
        return float(self._ask(_native.sa_max_step_size))

    def coefficient_of(self, h: Callable[[Any], Any]) -> float | Floats:
        """V_h, with which the time average of h(θ) settles at h(θ*) + αV_h + O(α²). h must be smooth at θ*."""
        record = Record(self.model.dimension, Budget())
        program = recorded("h(theta)", h, record, None, Record.program)
        coefficients = self._ask(_native.sa_coefficients_of, program)
        return float(coefficients[0]) if len(coefficients) == 1 else np.array(coefficients)

    def _ask(self, question: Callable[..., str], *arguments: object) -> Any:
        return json.loads(question(self.model._record, self.fixed_point.tolist(), *arguments))


def analyse(model: Model, theta0: ArrayLike | None = None) -> Analysis:
    """Finds the root to which the mean flow leads from `theta0`, by default zeros, and expands the bias there.

    A `ValueError` names the assumption that fails: probabilities that are no law, several recurrent classes, no root, an
    unstable root, or a kink.
    """
    data = json.loads(_native.sa_analyse(model._record, model._start(theta0)))
    approximation = data.pop("approximation")
    arrays = {name: np.array(values) for name, values in data.items()}
    return Analysis(**arrays, approximation=approximation, model=model)
