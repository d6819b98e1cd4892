"""Text split into fields, for `read`, `explode$` and `string-to-field`."""

import re

from defrule.values import INTEGER_LIMIT, NUMBER, InstanceName, String, number

EOF = "EOF"

# Blanks and comments, then a token. Its group is empty at the end of the text, and a string may be unclosed.
TOKEN = re.compile(
    r"""(?:[\x00-\x20\x7f]++|;[^\n\r]*+)*+
    ( "(?:[^"\\]++|\\.?)*+(?P<closed>")?
    | [()&|~]
    | [^\x00-\x20\x7f][^\x00-\x20\x7f"()&|~;<]*
    | )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r'\\(.)|"', re.DOTALL)


def field(token: str) -> object:
    """A token's value. Brackets and variables are symbols here."""
    if token[0] == '"':
        return String(_ESCAPE.sub(r"\1", token))
    if NUMBER.fullmatch(token):
        return numeral(token)
    if token[0] == "[" and token[-1] == "]" and len(token) > 2:
        return InstanceName(token[1:-1])
    return token


def numeral(token: str) -> float:
    """An integer that is out of range becomes the nearest that is not."""
    if not token.lstrip("+-").isdigit():
        return number(float(token))
    # 20 digits are out of range already, and Python refuses to convert thousands.
    size = int(token.lstrip("+-0")[:20] or "0")
    return max(-size, -INTEGER_LIMIT) if token[0] == "-" else min(size, INTEGER_LIMIT - 1)


def fields(text: str) -> tuple[object, ...]:
    return tuple([field(token) for token, _ in TOKEN.findall(text) if token])


def next_token(text: str, start: int = 0) -> re.Match[str]:
    match = TOKEN.match(text, start)
    assert match, "the pattern matches the empty text"
    return match
