"""The plugins that are installed."""

from typing import Any

from critica.results.base import Record, Result


class ParameterEntry(Record):
    name: str
    type: str
    required: bool
    default: Any
    description: str

    def describe(self) -> str:
        setting = f"{self.name} (required)" if self.required else f"{self.name}={self.default}"
        return f"{setting:<22} {self.description} [{self.type}]".replace("  [", " [")


class PluginEntry(Record):
    """``origin`` is the distribution that supplies it, with its version."""

    kind: str
    name: str
    origin: str
    description: str
    parameters: list[ParameterEntry]

    def describe(self) -> str:
        title = f"  {self.name} ({self.origin}): {self.description}".rstrip(": ")
        return "\n".join([title, *(f"      {one.describe()}" for one in self.parameters)])


class Plugins(Result):
    """The result of `plugins`. Each plugin that could not be loaded is one of the ``warnings``."""

    plugins: list[PluginEntry]

    def describe(self) -> str:
        lines = []
        for kind in dict.fromkeys(plugin.kind for plugin in self.plugins):
            lines.append(f"{kind.capitalize()}s")
            lines += [plugin.describe() for plugin in self.plugins if plugin.kind == kind]
        return "\n".join(lines)
