"""Text split into fields, for `read`, `explode$` and `string-to-field`."""

import re

from ...model.values import from_token

EOF = "EOF"

# Blanks and comments, then a token. Its group is empty at the end of the text, and a string may be unclosed.
TOKEN = re.compile(
    r"""(?>(?:[\x00-\x20\x7f]++|;[^\n\r]*+)*)
    ( "(?>(?:[^"\\]++|\\.?)*)(?P<closed>")?
    | [()&|~]
    | [^\x00-\x20\x7f][^\x00-\x20\x7f"()&|~;<]*
    | )""",
    re.VERBOSE | re.DOTALL,
)
_ONLY_WORDS = re.compile(r"[A-Za-z0-9 ._+-]*").fullmatch


def fields(text: str) -> tuple[object, ...]:
    if _ONLY_WORDS(text):
        return tuple([from_token(token) for token in text.split()])
    return tuple([from_token(token) for token, _ in TOKEN.findall(text) if token])


def next_token(text: str, start: int = 0) -> re.Match[str]:
    match = TOKEN.match(text, start)
    assert match, "the pattern matches the empty text"
    return match
