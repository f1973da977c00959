import subprocess
import sys
from pathlib import Path

import pytest

import authenticity

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def demo():
    return ROOT / "demo/files"


@pytest.fixture(scope="session")
def scanner():
    with authenticity.Scanner() as scanner:
        yield scanner


@pytest.fixture(scope="session")
def records(scanner, demo):
    """The demo's records, by file name."""
    return {Path(record.path).name: record for record in scanner.scan_many([demo])}


@pytest.fixture(scope="session")
def run():
    def run(*arguments, **options):
        command = [sys.executable, "-m", "authenticity", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run
