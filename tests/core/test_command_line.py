"""What a user sees for bad input, and the cost of starting."""

import io
import subprocess
import sys
from contextvars import copy_context

import pytest

import critica
from critica.cli import main
from critica.cli.app import COMMANDS
from critica.spelling import spelled_for
from support.stores import sample

SAMPLE = "sample potts --sizes 8 -o new"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("run potts -p q=1", ["q=1", "2"]),
        ("run potts -p colour=3", ["colour", "coupling"]),
        ("run potts -p q", ["NAME=VALUE"]),
        ("run pots", ["pots", "potts", "ising"]),
        ("run potts --reducer tsne", ["tsne", "pca"]),
        ("run potts --classifier oracle", ["oracle", "cnn"]),
        ("run potts --range 2:1", ["LO below HI"]),
        ("run potts --range 0:1", ["temperature"]),
        ("run potts --sizes 8,x", ["--sizes"]),
        ("run potts --precision 0", ["precision"]),
        ("run potts --precision 1e-300", ["precision", "1e-100"]),
        ("run potts --budget -1", ["budget"]),
        ("run potts --seed -1", ["seed"]),
        ("run potts --workers 0", ["workers"]),
        ("run potts -o mine", ["mine", "something else"]),
        ("run potts -o mine/notes.txt", ["notes.txt", "something else"]),
        ("run mine", ["not a critica store"]),
        ("run potts --colour", ["--colour"]),
        ("iterate potts --boundaries 1.2:0.8", ["LO below HI"]),
        (f"{SAMPLE} --control 0", ["temperature"]),
        (f"{SAMPLE} --control -1,1", ["temperature"]),
        (f"{SAMPLE} --control 1:2", ["LO:HI:COUNT"]),
        (f"{SAMPLE} --control 1 --draws 0", ["draws"]),
        (f"{SAMPLE} --control 1 --sweeps {10**12}", ["1e+14 sweeps", "CPU days"]),
        (f"{SAMPLE} --control 1 --sweeps {10**20}", ["1e+22 sweeps", "CPU days"]),
        (f"{SAMPLE} --control 1 --warmup {10**20}", ["1e+20 sweeps", "CPU days"]),
        (f"{SAMPLE} --control 1 --sweeps {10**12} --draws 1 --chains 1", ["1e+12", "12 days"]),
        (f"{SAMPLE} --control 1 --sweeps {10**400}", ["sweeps", "never"]),
        (f"{SAMPLE} --control 1 --draws {10**400}", ["draws", "never"]),
        (f"run perceptron --sizes {10**400}", ["size", "never"]),
        ("sample potts --sizes 8 --control 1 -o mine", ["something else"]),
    ],
)
def test_bad_input_gets_one_line_and_touches_nothing(command, words, tmp_path, monkeypatch, capsys):
    notes = tmp_path / "mine" / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("precious")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["critica", *command.split()])
    with pytest.raises(SystemExit) as stop:
        main()
    printed = capsys.readouterr()
    assert (stop.value.code, printed.out, printed.err.count("\n")) == (2, "", 1)
    assert all(word in printed.err for word in words), printed.err
    assert sorted(tmp_path.rglob("*")) == [notes.parent, notes]
    assert notes.read_text() == "precious"


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "cp932"])
def test_a_windows_code_page_takes_all_that_is_printed(encoding, tmp_path, monkeypatch):
    sample(tmp_path / "s")
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", stream)
    stream.write(str(critica.info(tmp_path / "s")))
    for words in (["plugins"], ["info", str(tmp_path / "s")], *([v, "--help"] for v in COMMANDS)):
        monkeypatch.setattr(sys, "argv", ["critica", *words])
        with pytest.raises(SystemExit, match="0"):
            copy_context().run(main)
    stream.seek(0)
    printed = stream.read()
    assert f"measured {'tau' if encoding == 'cp1252' else 'τ'}" in " ".join(printed.split())
    assert "\\u" not in printed


def test_symbols_are_spelled_without_changing_their_meaning():
    text = "ν = −0.8 ± 0.1, λ ≥ 10⁻⁴⁶, χ², Δ, 温"
    assert (
        spelled_for("ascii", text) == r"nu = -0.8 +/- 0.1, lambda >= 10^-46, chi^2, Delta, \u6e29"
    )
    assert spelled_for("utf-8", text) == text


def test_help_imports_no_numerical_library():
    script = (
        "import atexit, sys, critica.cli; sys.argv[1:] = ['--help'];"
        "atexit.register(lambda: print(*sys.modules)); critica.cli.main()"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "sample" in printed
    assert not {"numpy", "numba", "keras", "dask", "pydantic"} & set(printed.split())


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.99512, 0.00031, "0.9951(3)"),
        (0.99512, 0.00012, "0.99512(12)"),
        (2.5, 0.96, "2.5(1.0)"),
        (12.34, 1.3, "12.3(1.3)"),
        (-1234.0, 46.0, "-1230(50)"),
        (2.0, 0.0, "2"),
    ],
)
def test_estimates_print_as_physicists_write_them(value, error, text):
    assert str(critica.Estimate(value=value, error=error)) == text
