"""Printing, reading and files."""

import io
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

from ...files import read_text
from ...model.errors import EvaluationError
from ...model.values import NIL, String, printed
from . import state
from .channels import File, Input, Keyboard
from .formatting import formatted
from .registry import (
    ANY,
    BOOLEAN,
    INTEGER,
    LEXEME,
    PRIMITIVE,
    STRING,
    SYMBOL,
    VOID,
    builtin,
    reject,
)
from .strings import concatenate

# The names that start with w are from earlier versions of CLIPS.
_OUTPUT = {"t", "T", "stdout", "wdisplay", "wdialog", "wclips", "wprompt", "wtrace"}
_ERRORS = {"stderr", "stdwrn", "werror", "wwarning"}
_INPUT = {"t", "T", "stdin"}
STANDARD_NAMES = _OUTPUT | _ERRORS | _INPUT

_CONTROLS = {"crlf": "\n", "tab": "\t", "vtab": "\v", "ff": "\f", "cr": "\r", "lf": "\n"}
_MODES = {mode for letter in "rwa" for mode in (letter + rest for rest in ("", "+", "b", "+b", "b+"))}
_ORIGINS = {"seek-set": os.SEEK_SET, "seek-cur": os.SEEK_CUR, "seek-end": os.SEEK_END}


def _name(channel: object) -> str:
    """`out` and `"out"` are one logical name."""
    return channel if type(channel) is str else concatenate(channel)


def send(engine: Any, channel: object, text: str) -> None:
    """Write `text` to a logical name."""
    name = _name(channel)
    if name in _OUTPUT:
        engine.write(text)
    elif name in engine.function_state.files:
        engine.function_state.files[name].write(text)
    elif name in _ERRORS:
        sys.stderr.write(text)
    elif name != NIL:
        state.warn(f"nothing is open for writing under the logical name {name}; the screen is t")


def send_or_return(engine: Any, channel: object, text: str, ending: str = "") -> String | None:
    """The `pp` commands give their text as a string when the logical name is nil."""
    if channel == NIL:
        return String(text)
    send(engine, channel, text + ending)
    return None


def text_of(items: Iterable[object]) -> str:
    """What `printout` makes of its arguments."""
    return "".join([_CONTROLS.get(item, item) if type(item) is str else printed(item) for item in items])


@builtin("printout", PRIMITIVE, ANY, result=VOID)
def printout(engine: Any, channel: object, *items: object) -> None:
    send(engine, channel, text_of(items))


@builtin("print", result=VOID)
def print_items(engine: Any, *items: object) -> None:
    engine.write(text_of(items))


@builtin("println", result=VOID)
def print_line(engine: Any, *items: object) -> None:
    engine.write(text_of(items) + "\n")


@builtin("format", PRIMITIVE, STRING, ANY, result=STRING)
def print_formatted(engine: Any, channel: object, control: str, *values: object) -> String:
    text = formatted(control, values)
    send(engine, channel, text)
    return String(text)


@builtin("put-char", PRIMITIVE, INTEGER, result=VOID)
def put_char(engine: Any, first: object, second: int | None = None) -> None:
    name, code = _channel_and_code("put-char", first, second)
    octet = bytes([code & 0xFF])
    if name in engine.function_state.files:
        engine.function_state.files[name].write_bytes(octet)
    else:
        send(engine, name, engine.function_state.decode_output(octet))


def _channel_and_code(function: str, first: object, second: int | None) -> tuple[str, int]:
    """The logical name comes first, and may be left out."""
    if second is not None:
        return _name(first), second
    if type(first) is not int:
        reject(function, 1, "an integer", first)
    return "t", first


def _file(engine: Any, function: str, channel: object) -> File:
    file: File | None = engine.function_state.files.get(_name(channel))
    if file is None:
        reject(function, 1, "the logical name of an open file", channel)
    return file


def _input(engine: Any, function: str, channel: object) -> Input:
    if _name(channel) not in _INPUT:
        return _file(engine, function, channel)
    keyboard: Keyboard = engine.function_state.keyboard
    keyboard.read_line = engine.read_line
    return keyboard


@builtin("read", PRIMITIVE)
def read(engine: Any, channel: object = "t") -> object:
    return _input(engine, "read", channel).field()


@builtin("readline", PRIMITIVE, result=LEXEME)
def read_line(engine: Any, channel: object = "t") -> object:
    return _input(engine, "readline", channel).line()


@builtin("read-number", PRIMITIVE)
def read_number(engine: Any, channel: object = "t") -> object:
    return _input(engine, "read-number", channel).number()


@builtin("get-char", PRIMITIVE, result=INTEGER)
def get_char(engine: Any, channel: object = "t") -> int:
    return _input(engine, "get-char", channel).byte()


@builtin("unget-char", PRIMITIVE, INTEGER, result=INTEGER)
def unget_char(engine: Any, first: object, second: int | None = None) -> int:
    name, code = _channel_and_code("unget-char", first, second)
    source = _input(engine, "unget-char", name)
    if code == -1:
        return -1
    source.push_back(code & 0xFF)
    return code & 0xFF


@builtin("open", LEXEME, PRIMITIVE, STRING, result=BOOLEAN)
def open_file(engine: Any, path: str, channel: object, mode: str = "r") -> bool:
    name, mode, files = _name(channel), str(mode), engine.function_state.files
    if name in files or name in STANDARD_NAMES:
        raise EvaluationError(f"open cannot use the logical name {name}, which is in use")
    if mode not in _MODES:
        reject("open", 3, 'a mode such as "r", "w", "a" or "r+"', String(mode))
    try:
        stream = open(path, mode.replace("b", "") + "b")  # noqa: SIM115 (the program closes it)
    except (OSError, ValueError):
        return False
    if mode == "r" and os.path.isfile(path):
        # Text reads alike whatever encoding and line ends it was saved with.
        stream.close()
        stream = io.BytesIO(read_text(path).encode())
    files[name] = File(str(path), stream, writable=mode not in ("r", "rb"))
    return True


def _own_name(function: str, channel: object) -> str:
    if _name(channel) in ("t", "T"):
        reject(function, 1, "the logical name of a file", channel)
    return _name(channel)


@builtin("close", PRIMITIVE, result=BOOLEAN)
def close(engine: Any, channel: object = None) -> bool:
    files = engine.function_state.files
    if channel is None:
        any_open = bool(files)
        state.close_all(files)
        return any_open
    if file := files.pop(_own_name("close", channel), None):
        state.close(file)
    return file is not None


@builtin("flush", PRIMITIVE, result=BOOLEAN)
def flush(engine: Any, channel: object = None) -> bool:
    """Every write is flushed already."""
    files = engine.function_state.files
    return bool(files) if channel is None else _own_name("flush", channel) in files


@builtin("tell", PRIMITIVE, result=INTEGER)
def tell(engine: Any, channel: object) -> int:
    return _file(engine, "tell", channel).tell()


@builtin("seek", PRIMITIVE, INTEGER, SYMBOL, result=BOOLEAN)
def seek(engine: Any, channel: object, distance: int, origin: str) -> bool:
    if origin not in _ORIGINS:
        reject("seek", 3, "seek-set, seek-cur or seek-end", origin)
    return _file(engine, "seek", channel).seek(distance, _ORIGINS[origin])


@builtin("rewind", PRIMITIVE, result=BOOLEAN)
def rewind(engine: Any, channel: object) -> bool:
    return _file(engine, "rewind", channel).seek(0, os.SEEK_SET)


def _succeeds(operation: Callable[..., object], *paths: str) -> bool:
    try:
        operation(*paths)
    except (OSError, ValueError):
        return False
    return True


@builtin("remove", LEXEME, result=BOOLEAN, pure=False)
def remove(path: str) -> bool:
    return _succeeds(os.remove, path)


@builtin("rename", LEXEME, result=BOOLEAN, pure=False)
def rename(old: str, new: str) -> bool:
    return _succeeds(os.rename, old, new)


@builtin("chdir", LEXEME, result=BOOLEAN, pure=False)
def change_directory(path: str = os.curdir) -> bool:
    return _succeeds(os.chdir, path)
