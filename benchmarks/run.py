"""Times the product through its interfaces, and prints ratios from this one run.

uv run python benchmarks/run.py [PART...]

A part is a function of targets.py, environment.py or growth.py, such as `rendering` or `stepping`.
"""

import contextlib
import os
import sys
import tempfile

import environment
import growth
import targets

if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in sys.argv[1:] or ("targets", "environment", "growth"):
            module = next((m for m in (targets, environment) if hasattr(m, name)), growth)
            getattr(module, name)()
