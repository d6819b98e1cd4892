"""An engine's answer to `why` or `why_not`."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Explanation:
    """`str()` gives it in words. `data` holds only what JSON can."""

    text: str
    data: dict[str, Any]

    def json(self, indent: int | None = None) -> str:
        import json

        return json.dumps(self.data, indent=indent)

    def __repr__(self) -> str:
        return self.text
