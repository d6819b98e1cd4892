"""Runs each page's examples in order, in an empty folder, and checks that its links lead somewhere.

A block after `<!-- file: NAME -->` is saved under that name. Other Python blocks are run. In a console block,
each `$ ` line must print the lines after it, where `...` stands for any lines, or for any part of a line.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:^<!-- file: (\S+) -->\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run(command, folder, **options):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "COLUMNS": "100", "PYTHONUTF8": "1"}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=120, **options
    )


def shows(expected, text):
    lines = [line.rstrip() for line in expected.strip().splitlines()]
    parts = [
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in lines
    ]
    return re.fullmatch("".join(parts), "".join(line.rstrip() + "\n" for line in text.strip().splitlines()))


@each_page
def test_examples_do_what_the_page_says(page, tmp_path):
    script = ""
    for name, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if name:
            (tmp_path / name).write_text(text, encoding="utf-8")
        elif language == "python":
            script += text  # a block may go on from those before it
            done = run([sys.executable, "-c", script], tmp_path, input="")
            assert done.returncode == 0, text + done.stderr
        elif language == "console":
            for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                done = run(command, tmp_path, shell=True, input="")
                report = f"$ {command}\n{done.stdout}{done.stderr}"
                # A command may fail only if the page shows how.
                assert done.returncode == 0 or expected.strip() not in ("", "..."), report
                assert any(shows(expected, each) for each in (done.stdout, done.stdout + done.stderr)), report


@each_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`.*?`", "", prose)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_ci_runs_the_commands_that_open_the_readme():
    commands = re.search(r"```sh\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)[1]
    ci = (ROOT / ".ci" / "run").read_text().splitlines()
    for line in commands.splitlines():
        assert all(part.strip() in ci for part in line.partition("#")[0].split("&&"))
