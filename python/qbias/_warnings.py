"""The library's warnings as Python's."""

import re
import sys
import warnings
from collections.abc import Iterable
from typing import Any

NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
WORD = r"uniform|auto|zeros|ass,as|sas|ass|ssa|nas|ans|nsa"
FLAG = rf"--([a-z][a-z-]*)(?: ({NUMBER}(?:,{NUMBER})*|{WORD})\b)?"
# A user's names stay as they are. They stand in quotes, or in brackets after a count.
NAMES = r'"(?:[^"\\]|\\.)*"|\d+ (?:entry|entries|states?|cells?) \([^)]*\)'
FLAGS = re.compile(rf"{NAMES}|(?<!\S)(?P<flags>{FLAG}(?: {FLAG})*)")
EXPERIMENT_OPTION = r"`([a-z_]+): ([^`]+)`"


class QbiasWarning(UserWarning):
    """A reason to doubt a result. `kind` is a stable name, such as "unconverged"; the message may change."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return f"[{self.kind}] {self.message}"


def _keyword(flag: str, value: str) -> str:
    name = flag.replace("-", "_")
    if not value:
        return f"`{name}=`"
    if re.fullmatch(WORD, value):
        return f'{name}="{value}"'
    return f"{name}=[{value.replace(',', ', ')}]" if "," in value else f"{name}={value}"


def with_keywords(message: str) -> str:
    """The library's advice names flags, as in `--burn-in 1e6`. Here that is `burn_in=1e6`."""

    def respell(found: re.Match[str]) -> str:
        if found["flags"] is None:
            return found[0]
        return ", ".join(_keyword(flag, value) for flag, value in re.findall(FLAG, found[0]))

    return FLAGS.sub(respell, message).replace("`qbias run`", "`qbias.run`")


def with_experiment_keywords(message: str) -> str:
    """For an experiment that was given as keywords and not as a file: `burn_in: 1e6` is `burn_in=1e6`."""
    return re.sub(EXPERIMENT_OPTION, r"\1=\2", message)


def listed(data: dict[str, Any]) -> list[QbiasWarning]:
    return [
        QbiasWarning(warning["kind"], with_keywords(warning["message"]))
        for warning in data["warnings"]
    ]


def assumed(messages: Iterable[str]) -> list[QbiasWarning]:
    return [QbiasWarning("assumed", with_keywords(message)) for message in messages]


def issue(found: Iterable[QbiasWarning]) -> None:
    """Blames the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for warning in found:
        warnings.warn(warning, stacklevel=level)
