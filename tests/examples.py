"""Runs the code blocks of a docs page, in order, in the working directory."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent


def run_page(page, python):
    """Python blocks share their variables. Shell blocks find `cutline` beside `python`."""
    lines = ["import subprocess"]
    for language, code in re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        shell = f"subprocess.run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"
        lines.append(code if language == "python" else shell)
    Path("page_examples.py").write_text("\n".join(lines), "utf-8")
    ran = subprocess.run(
        [python, "page_examples.py"],
        env=os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-4000:]
