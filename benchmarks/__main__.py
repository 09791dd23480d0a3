"""Run the named benchmarks, or all of them, and print Markdown tables."""

import subprocess
import sys

for name in sys.argv[1:] or ("arrays", "studies", "wide", "seal"):
    # Each in a process of its own, so that none inherits another's memory.
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
