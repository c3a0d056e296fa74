"""The library's warnings as Python's."""

import json
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
WORD = r"uniform|auto|zeros|ass,as|sas|ass|ssa|nas|ans|nsa|point|comma|never-left|disabled"
FLAG = rf"--([a-z][a-z-]*)(?: ({NUMBER}(?:,{NUMBER})*|{WORD})\b)?"
# A user's names stay as they are. They stand in quotes, or in brackets after a count.
NAMES = r'"(?:[^"\\]|\\.)*"|\d+ (?:entry|entries|states?|cells?) \([^)]*\)'
FLAGS = re.compile(rf"{NAMES}|(?<!\S)(?P<flags>{FLAG}(?: {FLAG})*)")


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


def _keyword(flag: str, value: str) -> str:
    name = flag.replace("-", "_")
    if not value:
        return f"`{name}=`"
    if re.fullmatch(WORD, value):
        return f'{name}="{value}"'
    return f"{name}=[{value.replace(',', ', ')}]" if "," in value else f"{name}={value}"


def with_keywords(message: str) -> str:
    """A message may name flags outside its advice, as in `--start 3`. Here that is `start=3`."""

    def respell(found: re.Match[str]) -> str:
        if found["flags"] is None:
            return found[0]
        return ", ".join(_keyword(flag, value) for flag, value in re.findall(FLAG, found[0]))

    message = FLAGS.sub(respell, message)
    for name in ["qbias run", "qbias estimate"]:
        message = message.replace(f"`{name}`", f"`{name.replace(' ', '.')}`")
    for name in ["burn-in", "time-limit"]:
        message = message.replace(f"`{name}`", f"`{name.replace('-', '_')}`")
    return message


@contextmanager
def keyword_errors() -> Iterator[None]:
    """Makes the library's errors name keywords. What follows their first line quotes the user's file, and stays."""
    try:
        yield
    except ValueError as error:
        first, newline, rest = str(error).partition("\n")
        raise ValueError(with_keywords(first) + newline + rest) from None


def _literal(value: object) -> str:
    """As it would be typed. Advice rounds counts to two digits, so 1.6e7 is exact."""
    if isinstance(value, int) and value >= 100_000:
        return f"{value:.1e}".replace(".0e", "e").replace("e+0", "e").replace("e+", "e")
    return json.dumps(value).removesuffix(".0")


def listed(data: dict[str, Any], *, by_keywords: bool = True) -> list[QbiasWarning]:
    """A result's warnings. Unless the options came from a file, their advice is spelt as keywords."""
    found = []
    for warning in data["warnings"]:
        message = warning["message"]
        changes = warning.get("advice", [])
        for change in changes if by_keywords else []:
            keywords = (f"{name}={_literal(value)}" for name, value in change["options"].items())
            message = message.replace(change["text"], ", ".join(keywords), 1)
        advice = (change["options"] for change in changes)
        found.append(QbiasWarning(warning["kind"], with_keywords(message), advice))
    return found


def assumed(messages: Iterable[str]) -> list[QbiasWarning]:
    return [QbiasWarning("assumed", with_keywords(message)) for message in messages]


def issue(found: Iterable[QbiasWarning]) -> None:
    """Blames the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for warning in found:
        warnings.warn(warning, stacklevel=level)
