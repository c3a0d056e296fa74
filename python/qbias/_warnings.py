"""The library's warnings as Python's."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any


class QbiasWarning(UserWarning):
    """A reason to doubt a result. `kind` is a stable name, such as "unconverged"; the message may change."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return f"[{self.kind}] {self.message}"


def listed(data: dict[str, Any]) -> list[QbiasWarning]:
    return [QbiasWarning(warning["kind"], warning["message"]) for warning in data["warnings"]]


def issue(found: Iterable[QbiasWarning]) -> None:
    """Blames the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for warning in found:
        warnings.warn(warning, stacklevel=level)
