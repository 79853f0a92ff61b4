"""Runs one suite. Each has its own --help."""

import argparse
import sys
from collections.abc import Sequence

from benchmarks import (
    chart,
    compact,
    compare,
    cpu,
    end_to_end,
    growth,
    merge,
    overhead,
    select_k,
    sets,
)
from benchmarks.harness.flags import UsageError
from benchmarks.peers import suite as peers
from benchmarks.tuning import fit, sweep

# A suite is a module with a docstring, add_arguments(parser) and run(args) -> exit status.
SUITES = {
    "compare": compare,
    "overhead": overhead,
    "select-k": select_k,
    "merge": merge,
    "sets": sets,
    "compact": compact,
    "cpu": cpu,
    "growth": growth,
    "end-to-end": end_to_end,
    "peers": peers,
    "chart": chart,
    "sweep": sweep,
    "fit": fit,
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    commands = parser.add_subparsers(dest="suite", required=True)
    for name, suite in SUITES.items():
        description = suite.__doc__ or ""
        command = commands.add_parser(
            name,
            help=description.partition("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        suite.add_arguments(command)
    args = parser.parse_args(argv)
    try:
        return int(SUITES[args.suite].run(args))
    except UsageError as error:
        parser.exit(2, f"{parser.prog} {args.suite}: error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "\ninterrupted\n")


if __name__ == "__main__":
    sys.exit(main())
