"""The library's warnings as Python's."""

import json
import sys
import warnings
from collections.abc import Iterable
from typing import Any

from . import _native


class QbiasWarning(UserWarning):
    """A reason to doubt a result. `kind` is a stable name, such as "unconverged"; the message may change.

    `advice` has the keywords that the message suggests. Each dict is enough on its own: `qbias.run(env, **options | change)`.
    """

    def __init__(self, kind: str, message: str, advice: Iterable[dict[str, Any]] = ()) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message
        self.advice = list(advice)

    def __str__(self) -> str:
        return f"[{self.kind}] {self.message}"


def listed(data: dict[str, Any], *, by_keywords: bool = True) -> list[QbiasWarning]:
    """A result's warnings. Unless the options came from a file, their advice is spelt as keywords."""
    found = []
    spelt = _native.spell(json.dumps(data["warnings"]))
    for warning, with_keywords in zip(data["warnings"], spelt, strict=True):
        message = with_keywords if by_keywords else warning["message"]
        advice = (change["options"] for change in warning.get("advice", []))
        found.append(QbiasWarning(warning["kind"], message, advice))
    return found


def assumed(messages: Iterable[str]) -> list[QbiasWarning]:
    return [QbiasWarning("assumed", message) for message in messages]


def issue(found: Iterable[QbiasWarning]) -> None:
    """Blames the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and str(frame.f_globals.get("__package__")).split(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    for warning in found:
        warnings.warn(warning, stacklevel=level)
