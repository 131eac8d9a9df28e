"""Totals the results of .ci/run, and exits with 0 only if tests ran and everything passed.

Usage: total.py LOG_FOLDER STATUS, where STATUS is not 0 if any step failed.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

COUNTS = re.compile(r"(\d+) passed[,;] (\d+) failed")


def counts_in(line: str) -> list[tuple[int, int]]:
    return [(int(passed), int(failed)) for passed, failed in COUNTS.findall(line)]


def results(logs: Path) -> Iterator[tuple[int, int]]:
    """Yields the tests passed and failed by each Rust test binary, Java class, and the corpus."""
    for line in (logs / "check.log").read_text(errors="replace").splitlines():
        if line.startswith("test result:"):
            yield from counts_in(line)
    for report in Path().glob("*/*/build/test-results/*/*.xml"):
        suite = ElementTree.parse(report).getroot().attrib
        failed = int(suite["failures"]) + int(suite["errors"])
        yield int(suite["tests"]) - int(suite["skipped"]) - failed, failed
    if (logs / "corpus.log").exists():
        yield from counts_in((logs / "corpus.log").read_text(errors="replace"))[-1:]


def main(logs: Path, status: int) -> int:
    counts = list(results(logs))
    passed = sum(passed for passed, _ in counts)
    failed = sum(failed for _, failed in counts)
    if status != 0 and failed == 0:
        print("A build step or a linter failed, which counts as one failure.")
        failed = 1
    print(f"{passed} passed, {failed} failed")
    return 0 if passed > 0 and failed == 0 else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2])))
