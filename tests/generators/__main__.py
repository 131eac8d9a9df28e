"""The command line: `python -m generators ops [FAMILY...]`, from the `tests` folder."""

import argparse
import importlib
import inspect
import multiprocessing
import pkgutil
import sys
from collections import defaultdict
from pathlib import Path

from generators import ops
from generators.casefile import Case, write_family
from generators.cases import Cases

FOLDER = Path(__file__).resolve().parent.parent / "cases" / "ops"


def generate(family: str, folder: Path) -> None:
    module = importlib.import_module(f"{ops.__name__}.{family}")
    by_op: dict[str, list[Case]] = defaultdict(list)
    for name, function in inspect.getmembers(module, inspect.isfunction):
        if function.__module__ == module.__name__ and not name.startswith("_"):
            function(Cases(f"{family}.{name}", by_op))
    size = write_family(folder, family, by_op)
    count = sum(map(len, by_op.values()))
    print(f"{family}: {count} cases of {len(by_op)} ops, {size / 1024:.0f} KiB")


def main() -> int:
    families = [module.name for module in pkgutil.iter_modules(ops.__path__)]
    parser = argparse.ArgumentParser(prog="python -m generators")
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("ops", help="record the cases of op families")
    command.add_argument("family", nargs="*", help=f"default: all of {', '.join(families)}")
    command.add_argument("--out", type=Path, default=FOLDER, help="default: tests/cases/ops")
    arguments = parser.parse_args()
    if unknown := set(arguments.family) - set(families):
        parser.error(f"no family {', '.join(sorted(unknown))}; there are {', '.join(families)}")

    failed = False
    for family in arguments.family or families:
        # TensorFlow numbers functions from a global counter, so a family's bytes are reproducible
        # only if it has a process to itself.
        process = multiprocessing.get_context("fork").Process(target=generate, args=(family, arguments.out))
        process.start()
        process.join()
        failed |= process.exitcode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
