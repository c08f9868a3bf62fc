"""The tutorial's step-by-step commands and its Python run as printed."""

import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from critica.cli.app import app

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorial_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    steps = PAGE.read_text("utf-8").partition("## Step by step")[2]
    notebook = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", steps, re.S):
        if language == "python":
            exec(code, notebook)
            continue
        for line in code.splitlines():
            assert CliRunner().invoke(app, shlex.split(line)[1:]).exit_code == 0, line
    assert capsys.readouterr().out.startswith("confirmed 2.2")
    assert Path("ising.pdf").is_file()
