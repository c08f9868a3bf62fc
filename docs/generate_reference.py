"""Writes the reference, and the store's table of variables, from the code.

Run ``python docs/generate_reference.py`` after changing a command, a verb or a contract.
"""

import dataclasses
import inspect
import re
from pathlib import Path

import typer.main

import critica
from critica import contracts, errors, results, testing
from critica.cli.app import app
from critica.ensemble import schema

DOCS = Path(__file__).parent


def table(header, rows):
    def line(cells):
        return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def prose(item):
    return inspect.cleandoc(item.__doc__ or "").replace("``", "`")


def sentence(item):
    return " ".join(prose(item).partition("\n\n")[0].split())


def signature(name, function):
    """Without annotations, whose spelling differs between Python versions."""
    full = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in full.parameters.values() if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def option_row(option):
    words = ", ".join(sorted(option.opts, key=len))
    value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
    default = "" if option.default in (None, False, ()) else f"`{option.default}`"
    return f"`{words}{value}`", "required" if option.required else default, option.help or ""


def commands():
    yield "## Commands"
    yield (
        "Results go to stdout and progress to stderr. The exit status is 0 if the work ran, even"
        " if it found nothing; 2 for bad input; 1 for another failure."
    )
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p.param_type_name == "option"]
        rows = [(f"`{a.metavar or a.name.upper()}`", "required", a.help or "") for a in arguments]
        yield f"### critica {name}"
        yield inspect.cleandoc(command.help)
        yield table(["Argument", "Default", "Meaning"], rows + list(map(option_row, options)))


def functions():
    yield "## Functions"
    verbs = [name for name in dir(critica) if inspect.isfunction(getattr(critica, name))]
    named = [(f"critica.{name}", getattr(critica, name)) for name in verbs]
    named += [(f"critica.testing.{name}", getattr(testing, name)) for name in testing.__all__]
    for name, function in named:
        yield f"### {name}"
        yield f"`{signature(name, function)}`"
        yield prose(function)


def plugin_contracts():
    yield "## Plugin contracts"
    for name in contracts.__all__:
        if inspect.isclass(kind := getattr(contracts, name)) and kind.__module__.startswith(
            "critica"
        ):
            yield f"### critica.{name}"
            yield prose(kind)
            fields = getattr(kind, "_fields", ())
            if dataclasses.is_dataclass(kind):
                fields = [field.name for field in dataclasses.fields(kind)]
            if fields:
                yield "Fields: " + ", ".join(f"`{field}`" for field in fields) + "."
            methods = [
                (
                    f"`{signature(key, value)}`",
                    "yes" * hasattr(value, "__isabstractmethod__"),
                    sentence(value),
                )
                for key, value in vars(kind).items()
                if inspect.isfunction(value) and value.__doc__ and not key.startswith("_")
            ]
            if methods:
                yield table(["Method", "Must define", "Meaning"], methods)


def result_types():
    yield "## Results and errors"
    yield "A result prints as its answer, and `summary()` gives what `--json` prints."
    kinds = [getattr(results, name) for name in results.__all__]
    rows = [
        (f"`{kind.__name__}`", sentence(kind), ", ".join(f"`{name}`" for name in kind.model_fields))
        for kind in kinds
        if kind not in (results.Record, results.Result)
    ]
    yield table(["Class", "Meaning", "Fields"], rows)
    rows = [(f"`{name}`", sentence(getattr(errors, name))) for name in errors.__all__]
    yield table(["Error", "Meaning"], rows)


def built_in_plugins():
    yield "## Built-in plugins"
    for plugin in critica.plugins().plugins:
        if plugin.origin.startswith("critica "):
            yield f"### {plugin.name} ({plugin.kind})"
            yield plugin.description.replace("``", "`")
            rows = [
                (f"`{p.name}`", f"`{p.default}`", p.type, p.description) for p in plugin.parameters
            ]
            if rows:
                yield table(["Parameter", "Default", "Values", "Meaning"], rows)


def pages():
    """Each generated page, and the text that it should have."""
    parts = ["# Reference", "`python docs/generate_reference.py` writes this page from the code."]
    for section in (commands, functions, plugin_contracts, result_types, built_in_plugins):
        parts += filter(None, section())
    rows = [(v.name, f"`{v.dimensions}`", v.meaning) for v in schema.VARIABLES]
    variables = table(["Variable", "Dimensions", "Meaning"], rows)
    store = (DOCS / "store.md").read_text(encoding="utf-8")
    return {
        DOCS / "reference.md": "\n\n".join(parts) + "\n",
        DOCS / "store.md": re.sub(
            r"(?s)(?<=<!-- variables -->\n).*(?=<!-- end -->)", f"\n{variables}\n\n", store
        ),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
