"""Early releases of Python 3.11, such as Debian 12's, lose their place in a possessive group."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)([*+?]|\{.*\})\+")


def test_groups_are_atomic_and_not_possessive():
    """Write `(?>(?:ab)*)` for `(?:ab)*+`."""
    files = [path for top in ("engine", "facts", "rules", "scripts") for path in (ROOT / top).rglob("*.py")]
    assert files
    assert [path for path in files if POSSESSIVE_GROUP.search(path.read_text(encoding="utf-8"))] == []
