"""The verb `plugins`: what is installed, and what failed to load."""

import re
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from critica import registry
from critica.contracts import Plugin
from critica.results.plugins import ParameterEntry, PluginEntry, Plugins

_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def plugins() -> Plugins:
    """List each installed plugin with its origin, parameters and defaults.

    A plugin that fails to import, misspells a hook or takes a used name is among the warnings.
    """
    found = registry.catalogue()
    entries = [
        _entry(word, plugin, found.origins[plugin])
        for kind, word in registry.KINDS.items()
        for _, plugin in sorted(found.classes[kind].items())
    ]
    return Plugins(plugins=entries, warnings=list(found.faults))


def _entry(kind: str, plugin: type[Plugin], origin: str) -> PluginEntry:
    first_paragraph = (plugin.__doc__ or "").strip().partition("\n\n")[0]
    return PluginEntry(
        kind=kind,
        name=plugin.name,
        origin=origin,
        description=" ".join(first_paragraph.split()),
        parameters=[_parameter(name, field) for name, field in plugin.model_fields.items()],
    )


def _parameter(name: str, field: FieldInfo) -> ParameterEntry:
    required = field.is_required()
    default = None if required else field.get_default(call_default_factory=True, validated_data={})
    bounds = [
        f"{sign} {getattr(limit, bound)}"
        for limit in field.metadata
        for bound, sign in _BOUNDS.items()
        if hasattr(limit, bound)
    ]
    return ParameterEntry(
        name=name,
        type=", ".join([_type_name(field.annotation), *bounds]),
        required=required,
        default=to_jsonable_python(default, fallback=repr),
        description=field.description or "",
    )


def _type_name(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return " | ".join(map(str, get_args(annotation)))
    if isinstance(annotation, type):
        return annotation.__name__
    return re.sub(r"\b(?:\w+\.)+", "", str(annotation))
