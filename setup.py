"""Compiles the kernel with Cython. Where there is no C compiler, the same files are installed as they are."""

import os
import shutil
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

SOURCE = Path("engine")
STAGE = Path("build", "cython")
DECLARATIONS = sorted(SOURCE.rglob("*.pxd"))
MODULES = [path.with_suffix(".py") for path in DECLARATIONS if path.stem != "records"]
# These are compiled as they stand, with no types and with all of Python's checks.
PLAIN = [
    SOURCE / "clips" / "functions" / f"{name}.py"
    for name in ["arithmetic", "formatting", "multifields", "strings", "tokens"]
]
PLAIN += [SOURCE / "model" / "values.py"]
PLAIN_DIRECTIVES = {"language_level": 3, "annotation_typing": False}
DIRECTIVES = {"language_level": 3, "infer_types": True, "binding": False, "auto_pickle": False}
DIRECTIVES |= {"boundscheck": False, "wraparound": False, "cdivision": True}
GCC_FLAGS = [
    "-O3",
    "-g0",
    "-ffp-contract=off",
]  # fused arithmetic rounds unlike CLIPS's


def installed(path: Path) -> Path:
    return Path("defrule", path.relative_to(SOURCE))


class BuildKernel(build_ext):
    def run(self) -> None:
        self.parallel = self.parallel or os.cpu_count()
        self._write_c()
        try:
            super().run()
        except (BaseError, CCompilerError) as error:
            print(f"defrule will run uncompiled: {error}", file=sys.stderr)
            for extension in self.extensions:  # compiled modules cannot work with uncompiled ones
                Path(self.get_ext_fullpath(extension.name)).unlink(missing_ok=True)
            self.extensions = []

    def _write_c(self) -> None:
        """Cython finds a module's neighbours by its installed name, so it works on a copy by that name."""
        from Cython.Build import cythonize

        for path in (*DECLARATIONS, *MODULES, *PLAIN, *SOURCE.rglob("__init__.py")):
            (STAGE / installed(path)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, STAGE / installed(path))
        written = []
        for paths, directives in (MODULES, DIRECTIVES), (PLAIN, PLAIN_DIRECTIVES):
            staged = [str(STAGE / installed(path)) for path in paths]
            written += cythonize(
                staged, include_path=[str(STAGE)], compiler_directives=directives, quiet=True
            )
        for extension, translated in zip(self.extensions, written, strict=True):
            extension.sources = translated.sources

    def build_extension(self, extension: Extension) -> None:
        if self.compiler.compiler_type != "msvc":
            extension.extra_compile_args = GCC_FLAGS
        super().build_extension(extension)


setup(
    ext_modules=[
        Extension(".".join(installed(path).with_suffix("").parts), [str(path)]) for path in MODULES + PLAIN
    ],
    cmdclass={"build_ext": BuildKernel},
)
