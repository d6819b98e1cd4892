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


def fields(text: str) -> tuple[object, ...]:
    return tuple([from_token(token) for token, _ in TOKEN.findall(text) if token])


def next_token(text: str, start: int = 0) -> re.Match[str]:
    match = TOKEN.match(text, start)
    assert match, "the pattern matches the empty text"
    return match
