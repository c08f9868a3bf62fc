"""Finds plugins through pluggy, and turns names into configured plugin objects."""

import inspect
import runpy
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, TypeVar, cast

import pluggy

from critica.contracts import Classifier, Estimator, Model, Plugin, Reader, Reducer, hookspecs
from critica.errors import InputError

KINDS: dict[type[Plugin], str] = {
    Model: "model",
    Reducer: "reducer",
    Classifier: "classifier",
    Estimator: "estimator",
    Reader: "reader",
}

P = TypeVar("P", bound=Plugin)


@dataclass
class Catalogue:
    """The classes of each kind by name, the origin of each class, and what failed to load."""

    classes: dict[type[Plugin], dict[str, type[Plugin]]] = field(
        default_factory=lambda: {kind: {} for kind in KINDS}
    )
    origins: dict[type[Plugin], str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def load(self, entry: EntryPoint) -> None:
        """Add one entry point's plugins. It has a manager of its own, so a fault stays its own."""
        origin = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value
        label = f"plugin {entry.name!r} ({origin})"
        manager = pluggy.PluginManager("critica")
        manager.add_hookspecs(hookspecs)
        try:
            manager.register(entry.load(), name=entry.name)
            manager.check_pending()
            offered = [
                (kind, plugin)
                for kind, word in KINDS.items()
                for plugins in getattr(manager.hook, f"critica_{word}s")()
                for plugin in plugins
            ]
        except (Exception, SystemExit) as failure:
            reason = " ".join(str(failure).split())
            self.faults.append(f"{label} failed to load: {type(failure).__name__}: {reason}")
            return
        if not offered:
            self.faults.append(f"{label} registers nothing: are its hooks marked @hookimpl?")
        for kind, plugin in offered:
            if fault := self._objection(kind, plugin):
                self.faults.append(f"{label}: {fault}")
            else:
                self.classes[kind][plugin.name] = plugin
                self.origins[plugin] = origin

    def _objection(self, kind: type[Plugin], plugin: Any) -> str | None:
        if not (isinstance(plugin, type) and issubclass(plugin, kind)):
            return f"{plugin!r} is not a subclass of critica.{kind.__name__}"
        if holder := self.classes[kind].get(plugin.name):
            return f"the {KINDS[kind]} name {plugin.name!r} is taken by {self.origins[holder]}"
        return _missing_methods(plugin)


@cache
def catalogue() -> Catalogue:
    """Load every entry point, the built-ins first so that they keep their names."""
    found = Catalogue()
    for entry in sorted(entry_points(group="critica"), key=_load_order):
        found.load(entry)
    return found


def _load_order(entry: EntryPoint) -> tuple[bool, str]:
    return entry.dist is None or entry.dist.name != "critica", entry.name


def available(kind: type[P]) -> dict[str, type[P]]:
    """The installed plugins of one kind, such as `Model`, by name."""
    return cast("dict[str, type[P]]", catalogue().classes[kind])


def names_file(choice: str) -> bool:
    """Whether ``choice`` has the form ``file.py`` or ``file.py:name``."""
    return choice.endswith(".py") or ".py:" in choice


def resolve(kind: type[P], choice: Any, parameters: Mapping[str, Any] | None = None) -> P:
    """Make a plugin from its name, ``file.py[:name]``, its class, or an object of that class."""
    parameters = dict(parameters or {})
    if isinstance(choice, kind):
        return type(choice)(**{**dict(choice), **parameters}) if parameters else choice
    if isinstance(choice, Path | str):
        text = str(choice)
        choice = _from_file(kind, text) if names_file(text) else _installed(kind, text)
    if not (isinstance(choice, type) and issubclass(choice, kind)):
        raise InputError(f"expected a {KINDS[kind]} or its name, not a {type(choice).__name__}")
    if fault := _missing_methods(choice):
        raise InputError(fault)
    return choice(**parameters)


def readers(choice: Any = None) -> Reader | list[Reader]:
    """The reader that was chosen, or else all that are installed, for each file to take its own."""
    if choice is not None:
        return resolve(Reader, choice)
    return [resolve(Reader, name) for name in available(Reader)]


def _missing_methods(plugin: type[Plugin]) -> str | None:
    if inspect.isabstract(plugin):
        return f"{plugin.__name__} must define: {', '.join(sorted(plugin.__abstractmethods__))}"
    return None


def _installed(kind: type[P], name: str) -> type[P]:
    if name not in available(kind):
        choices = ", ".join(sorted(available(kind)))
        faults = "".join(f"; {fault}" for fault in catalogue().faults)
        raise InputError(f"unknown {KINDS[kind]} {name!r}; choose from: {choices}{faults}")
    return available(kind)[name]


def _from_file(kind: type[P], choice: str) -> type[P]:
    stem, _, name = choice.rpartition(".py")
    path, name = Path(f"{stem}.py"), name.removeprefix(":")
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    # Classes of a module that cannot be imported are pickled by value, so they reach any worker.
    module = "critica_local_plugin"
    defined = [
        value
        for value in runpy.run_path(str(path), run_name=module).values()
        if isinstance(value, type) and issubclass(value, kind) and value.__module__ == module
    ]
    chosen = [plugin for plugin in defined if name in ("", plugin.name, plugin.__name__)]
    if not defined:
        raise InputError(f"{path} defines no subclass of critica.{kind.__name__}")
    if len(chosen) != 1:
        choices = ", ".join(f"{path}:{plugin.name}" for plugin in defined)
        raise InputError(f"name one {KINDS[kind]} in {path}: {choices}")
    return chosen[0]
