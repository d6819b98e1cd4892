"""Checks that the sdist holds the project's files and the wheel its source, with nothing astray in either."""

import sys
import tarfile
import zipfile
from pathlib import Path

INSTALLED_AS = {"engine": "defrule", **{name: f"defrule/{name}" for name in ("facts", "rules", "scripts")}}
WRITTEN_BY_SETUPTOOLS = ("PKG-INFO", "setup.cfg", "defrule.egg-info/")


def differences(archive: str, held: set[str], expected: set[str]) -> list[str]:
    missing = [f"{archive} lacks {name}" for name in sorted(expected - held)]
    return missing + [f"{archive} should not hold {name}" for name in sorted(held - expected)]


def check_sdist(path: str, files: set[str]) -> list[str]:
    with tarfile.open(path) as sdist:
        names = [member.name.partition("/")[2] for member in sdist if member.isfile()]
    held = {name for name in names if not name.startswith(WRITTEN_BY_SETUPTOOLS)}
    return differences(path, held, files - {".gitignore"})


def check_wheel(path: str, files: set[str]) -> list[str]:
    with zipfile.ZipFile(path) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    expected = set()
    for folder, _, name in (file.partition("/") for file in files):
        if folder in INSTALLED_AS and not name.endswith(".pxd"):
            expected.add(f"{INSTALLED_AS[folder]}/{name}")
    compiled = {name for name in held if name.endswith(".so") and f"{name.partition('.')[0]}.py" in expected}
    return differences(path, held - compiled, expected)


if __name__ == "__main__":
    listing, sdist, wheel = sys.argv[1:]
    files = {name for name in Path(listing).read_text().splitlines() if Path(name).exists()}
    sys.exit("\n".join(check_sdist(sdist, files) + check_wheel(wheel, files)) or None)
