"""Every benchmark, one after the other. Each can also be run alone, with options of its own."""

import os
import platform

from tests.benchmarks import commands, debugging, engine, learners

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
for benchmark in (engine, commands, debugging, learners):
    benchmark.main([])
