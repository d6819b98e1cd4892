"""Every benchmark, one after the other. Each can also be run alone, with options of its own."""

import os
import platform
import subprocess
import sys

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores", flush=True)
for name in ("engine", "per_request", "embedding", "commands", "debugging", "learners"):
    # In a process of its own, since a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
