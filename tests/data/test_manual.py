"""The manual's examples run, and its generated pages are current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from critica.cli.app import app

DOCS = Path(__file__).parents[2] / "docs"


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(DOCS / "generate_reference.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run python docs/generate_reference.py"


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("plugins.md", "'spans'"),
        ("formats.md", "Read 63 rows at sizes 8, 16, 32"),
        ("store.md", "'energy'"),
        ("your-data.md", "sample: 200"),
        ("iteration.md", "rollback"),
        ("spin-models.md", "specific_heat"),
    ],
)
def test_examples_run(page, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    notebook = {"__name__": "__main__"}
    for language, code in re.findall(r"```(\w*)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S):
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, notebook)
        elif code.startswith("critica sample"):
            assert CliRunner().invoke(app, shlex.split(code)[1:]).exit_code == 0
    assert printed in capsys.readouterr().out
