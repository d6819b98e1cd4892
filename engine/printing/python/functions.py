"""CLIPS's functions as Python. In a template, `{0}` is the first argument and `{all}` is all of them."""

import re

CHAINS = {"+": "+", "-": "-", "*": "*", "/": "/"}
COMPARISONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "=": "==", "eq": "=="}
DIFFERENCES = ("<>", "!=", "neq")  # the first argument differs from each of the others

PREDICATES = {
    "numberp": "type({0}) in (int, float)",
    "integerp": "type({0}) is int",
    "floatp": "type({0}) is float",
    "lexemep": "isinstance({0}, str | bool | None)",
    "multifieldp": "isinstance({0}, tuple)",
    "evenp": "{0} % 2 == 0",
    "oddp": "{0} % 2 == 1",
    "fact-existp": "{0}.__factid__ in self.facts",
    "subsetp": "set({0}) <= set({1})",
}

FUNCTIONS = {
    "abs": "abs({0})",
    "min": "min([{all}])",
    "max": "max([{all}])",
    "integer": "int({0})",
    "float": "float({0})",
    "**": "float({0}) ** {1}",
    "div": "div({0}, {1})",
    "mod": "mod({0}, {1})",
    "pi": "math.pi",
    **{name: f"math.{name}({{0}})" for name in ("sqrt", "exp", "log", "log10", "sin", "cos", "tan")},
    "str-cat": "text({all})",
    "sym-cat": "text({all})",
    "str-length": "len(text({0}))",
    "str-compare": "str_compare({0}, {1})",
    "sub-string": "text({2})[max({0}, 1) - 1 : max({1}, 0)]",
    "upcase": "text({0}).upper()",
    "lowcase": "text({0}).lower()",
    **dict.fromkeys(["length$", "length"], "len({0})"),
    **dict.fromkeys(["nth$", "nth"], "nth({0}, {1})"),
    **dict.fromkeys(["member$", "member"], "member({0}, {1})"),
    "first$": "{0}[:1]",
    "rest$": "{0}[1:]",
    "subseq$": "{0}[max({1}, 1) - 1 : max({2}, 0)]",
    "read": "read()",
    "readline": "readline()",
    "halt": "self.halt()",
}

PRINTED_SYMBOLS = {"crlf": "\n", "tab": "\t", "vtab": "\v", "ff": "\f", "cr": "\r", "lf": "\n"}

_DIRECTIVE = re.compile(r"%(?:([nrtv%])|-?\d*(?:\.\d+)?([dfegs]))?")
_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t", "v": "\v", "%": "%%"}


def percent_format(control: str) -> tuple[str, list[str]] | None:
    """`format`'s control string for Python's `%`, and each value's letter. None if they would differ."""
    directives = _DIRECTIVE.findall(control)
    if ("", "") in directives:
        return None
    converted = _DIRECTIVE.sub(lambda directive: _CHARACTERS.get(directive[1], directive[0]), control)
    return converted, [letter for _, letter in directives if letter]
