"""Uncompiled, a signal can land on any line of the kernel, so that form needs these tests the more."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_interruptions_and_lifetimes_without_the_compiler(request):
    files = [HERE / "test_interruptions.py", HERE / "test_lifetimes.py"]
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "tests.engine.kernel.uncompiled", *files]
    done = subprocess.run(command, capture_output=True, text=True, cwd=request.config.rootpath)
    assert done.returncode == 0, done.stdout + done.stderr
