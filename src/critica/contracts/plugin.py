"""The base of every plugin: a name, and typed parameters."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from critica.errors import InputError


class Plugin(BaseModel):
    """A plugin's parameters are its pydantic fields; they are checked when it is made."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    name: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = cls.__name__.lower()

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        # pydantic keeps the locals of the defining function, and dask would ship them to workers.
        if cls.__pydantic_fields_complete__:
            cls.__pydantic_parent_namespace__ = None

    def __init__(self, **parameters: Any) -> None:
        try:
            super().__init__(**parameters)
        except ValidationError as invalid:
            raise InputError(self._explain(invalid)) from None

    @classmethod
    def _explain(cls, invalid: ValidationError) -> str:
        fault = invalid.errors()[0]
        field = ".".join(map(str, fault["loc"][:1]))
        if fault["type"] == "extra_forbidden":
            choices = ", ".join(cls.model_fields) or "none"
            return f"{cls.name} has no parameter {field!r}; its parameters are: {choices}"
        reason = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "missing":
            return f"{cls.name} needs the parameter {field}"
        given = f"{field}={fault['input']} is not valid: " if field else ""
        return f"{cls.name}: {given}{reason[0].lower()}{reason[1:]}"
