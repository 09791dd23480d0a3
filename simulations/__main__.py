"""Run the simulations and print their results as Markdown. Exit 1 if a target is missed."""

import argparse
import sys
from importlib import import_module

STUDIES = ("certificates", "power", "coverage", "outlook", "bagging", "speed", "monitor")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m simulations", description=__doc__)
    parser.add_argument("--only", choices=STUDIES, action="append", help="run only this study")
    parser.add_argument("--effort", type=float, default=1.0, help="multiply the number of runs")
    arguments = parser.parse_args()
    missed = []
    for name in arguments.only or STUDIES:
        report = import_module(f"simulations.{name}").run(arguments.effort)
        print(report, end="\n\n", flush=True)
        missed += report.missed
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
