"""What all results can do."""

import html
import json
from typing import TYPE_CHECKING, Any, ClassVar

from . import _native
from ._options import Path
from ._warnings import QbiasWarning, listed

if TYPE_CHECKING:
    import pandas


class Document:
    """A result. It prints as on the command line, and a notebook shows its report."""

    _KIND: ClassVar[str]
    options: dict[str, Any]
    """Every option that the numbers depend on, with the defaults filled in."""
    warnings: list[QbiasWarning]
    """The reasons for doubt, which were also issued when the result was made."""

    def _read(self, text: str) -> dict[str, Any]:
        self._json = text
        data: dict[str, Any] = json.loads(text)
        self.options, self.warnings = data["options"], listed(data)
        return data

    def to_json(self) -> str:
        """The JSON that the command line gives with --json and --out."""
        return self._json

    def to_dict(self) -> dict[str, Any]:
        """The same, parsed. It has the fields that are no attributes here."""
        data: dict[str, Any] = json.loads(self._json)
        return data

    def to_html(self) -> str:
        """The report, as a page that needs no other file."""
        return _native.render(self._KIND, self._json, True)

    def save(self, folder: Path) -> None:
        """Writes the JSON, CSV files, pictures and report.html. It replaces only what qbias wrote."""
        _native.save(self._KIND, self._json, folder)

    def _repr_html_(self) -> str:
        # In a frame of its own, so that the page's style stays out of the notebook's.
        return f'<iframe sandbox srcdoc="{html.escape(self.to_html())}" style="width: 100%; height: 48rem; border: 0"></iframe>'

    def __repr__(self) -> str:
        return _native.render(self._KIND, self._json, False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and self._json == other._json

    def __hash__(self) -> int:
        return hash(self._json)


def frame(columns: Any) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_pandas needs pandas: pip install pandas") from error
    return pandas.DataFrame(columns)
