import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def command(tmp_path):
    """Runs the `qbias` command that the package installed."""

    def run(*arguments):
        script = Path(sys.executable).with_name("qbias")
        return subprocess.run(
            [script, *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )

    return run
