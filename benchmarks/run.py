"""Times the product through its interfaces, and prints ratios from this one run.

uv run python benchmarks/run.py [PART...]

A part is a function of main_figures.py, environment.py or growth.py, such as `rendering`.
"""

import contextlib
import os
import sys
import tempfile

import environment
import growth
import main_figures

if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in sys.argv[1:] or ("main_figures", "environment", "growth"):
            module = next((m for m in (main_figures, environment) if hasattr(m, name)), growth)
            getattr(module, name)()
