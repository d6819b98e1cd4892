"""Runs `defrule` as a user does: in a process of its own, in a folder of their files."""

import os
import subprocess
import sys
from textwrap import dedent

COMMAND = [sys.executable, "-m", "defrule"]


def write(folder, **files):
    """`rules_clp="..."` is the file rules.clp."""
    for name, text in files.items():
        (folder / ".".join(name.rsplit("_", 1))).write_text(dedent(text).lstrip("\n"), encoding="utf-8")


def start(folder, *arguments, environment=(), **streams):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    variables = {**os.environ, "PYTHONIOENCODING": "utf-8", **dict(environment)}
    return subprocess.Popen(
        [*COMMAND, *arguments], cwd=folder, env=variables, encoding="utf-8", **{**pipes, **streams}
    )


def finish(process, typed=""):
    """Its status, standard output and standard error."""
    try:
        output, errors = process.communicate(typed, timeout=60)
    finally:
        process.kill()
    assert "Traceback" not in errors
    return process.returncode, output, errors
