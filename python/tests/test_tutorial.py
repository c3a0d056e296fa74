"""Follows the tutorial, and the README's benchmark, as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?:as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def test_every_step_of_the_tutorial_works(command, tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    runs = []
    for name, language, text in BLOCK.findall(page):
        if language == "ron":
            (tmp_path / name).write_text(text, encoding="utf-8")
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=tmp_path, check=True)
        else:
            program, *arguments = shlex.split(text)
            assert program == "qbias"
            runs.append(command(*arguments))
            assert runs[-1].returncode == 0, runs[-1].stderr

    _check, measured, too_short, _compare, study, estimated = runs
    assert study.stdout.startswith("On shop, use ")
    assert len((study.stdout + study.stderr).splitlines()) <= 40
    assert len(list((tmp_path / "momentum").iterdir())) <= 40
    assert measured.stdout.startswith("Extrapolation cut the error")
    assert "nearly-tied-actions" in measured.stderr
    assert "Try --burn-in" in too_short.stderr
    assert "The averages need about" in estimated.stderr
    assert command("check", "lake.ron").returncode == 0
    files = re.findall(r"`(\w+/[\w-]+\.\w+)`", page)
    assert len(files) == 7
    assert [name for name in files if not (tmp_path / name).is_file()] == []


def test_the_benchmark_of_the_readme_gives_a_pdf(command, tmp_path):
    blocks = BLOCK.findall((ROOT / "README.md").read_text(encoding="utf-8"))
    [(name, text)] = [(name, text) for name, language, text in blocks if language == "ron"]
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert command("compare", name, "--out", "results").returncode == 0
    assert list((tmp_path / "results").glob("rmse-by-sweep-*.pdf"))
