"""`nox` runs the quick checks. `nox -s validate -- DIR` runs the long ones, with outside data."""

import sys
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests"]
nox.options.reuse_existing_virtualenvs = True
nox.options.download_python = "never"

ROOT = Path(__file__).parent.resolve()
EXAMPLES = sorted(str(path.parent) for path in ROOT.glob("plugins/examples/*/pyproject.toml"))
VALIDATIONS = (
    *("transitions", "verdicts", "perceptron", "scaling", "outside_data", "spins"),
    *("large", "durability", "conformance", "iteration"),
)


@nox.session
def tests(session):
    session.install("-e", ".[test]")
    session.run("pytest", *session.posargs)


@nox.session(python="3.13", venv_backend="uv", reuse_venv=False)
def newest(session):
    """The store's tests with the newest zarr, which Python 3.11 never gets."""
    session.install("-e", ".", "pytest")
    session.run("pytest", "-q", *map(str, sorted(ROOT.glob("tests/data/test_store*.py"))))


@nox.session(python="3.11", venv_backend="uv", reuse_venv=False)
def lowest(session):
    """The whole suite with each dependency at its lower bound."""
    session.install("--resolution", "lowest-direct", "-e", ".[test]")
    session.run("pytest", *session.posargs)


@nox.session
def lint(session):
    session.install("-e", ".[lint]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


@nox.session(reuse_venv=False)
def installs(session):
    """Install as users do, from a wheel and from a git URL, and work outside the checkout."""
    scratch = Path(session.create_tmp()).resolve()
    session.run("python", "-m", "pip", "wheel", "-q", "--no-deps", "-w", str(scratch), ".")
    session.install(*map(str, scratch.glob("critica-*.whl")), *EXAMPLES)
    session.chdir(scratch)
    main_job = ("critica", "run", "potts", "-p", "q=3", "--budget", "2")
    session.run(*main_job)
    for model in ("blume-capel", "random-graph", "2-sat"):
        session.run("python", "-c", f"import critica.testing as t; t.check_model({model!r})")
    session.install("--no-deps", "--force-reinstall", f"git+{ROOT.as_uri()}")
    session.run(*main_job, "--sizes", "24")


@nox.session
def validate(session):
    """Every script of validation/, whatever the others come to. This takes over an hour."""
    session.install("-e", ".[test]", "pymatching", *EXAMPLES)
    missed = []
    for script in (ROOT / "validation" / f"{name}.py" for name in VALIDATIONS):
        try:
            session.run("python", str(script), *session.posargs, stdout=sys.stdout)
        except nox.command.CommandFailed:
            missed.append(script.name)
    if missed:
        session.error(f"targets were missed in {', '.join(missed)}")


@nox.session
def benchmarks(session):
    session.install("-e", ".", "mcising")
    for script in sorted(ROOT.glob("benchmarks/*.py")):
        session.run("python", str(script))
