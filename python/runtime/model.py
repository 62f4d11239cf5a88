"""The base class and the field types of generated models."""

from __future__ import annotations

import base64
import importlib
import io
import os
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias

import pydantic
from pydantic_core import core_schema

from .values import File, JsonDecimal, JsonFloat


class Model(pydantic.BaseModel):
    """An object of the API. Undeclared properties are in `model_extra`, and `model_fields_set` omits absent ones."""

    model_config = pydantic.ConfigDict(
        extra="allow",
        defer_build=True,
        validate_by_name=True,
        validate_assignment=True,
        protected_namespaces=(),
    )
    __read_only__: ClassVar[tuple[str, ...]] = ()
    """The wire names of the properties that a request omits."""

    def to_dict(self) -> dict[str, Any]:
        """Returns the properties that are present, by their wire names, as JSON-compatible values."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """Omits absent properties, which would look like `null` ones."""
        arguments = super().__repr_args__()
        return ((name, value) for name, value in arguments if value is not None or name in self.model_fields_set)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            # Only `validate_partial` creates a model without the value of a field.
            if field := type(self).model_fields.get(name):
                raise AttributeError(
                    f"`{type(self).__name__}.{name}` has no value: the server omitted the required property "
                    f"{field.serialization_alias or name!r}. Use `getattr` with a default."
                )
            return super().__getattr__(name)


class UnknownVariant(Model):
    """An object of a discriminated union whose tag was added to the API after this SDK was generated."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def alias(wire_name: str) -> Any:
    """Annotates a field whose name on the wire differs."""
    return pydantic.Field(validation_alias=wire_name, serialization_alias=wire_name)


class Tagged:
    """Annotates a union whose class is selected by the property `wire_name`."""

    def __init__(self, wire_name: str, classes: Mapping[str, type[Model]]) -> None:
        self._wire_name = wire_name
        self._classes = classes

    def __get_pydantic_core_schema__(self, _source: Any, handler: pydantic.GetCoreSchemaHandler) -> Any:
        schemas = {cls: handler.generate_schema(cls) for cls in self._classes.values()}
        choices = {f"{self._wire_name}={tag}": schemas[cls] for tag, cls in self._classes.items()}
        choices["untagged"] = core_schema.union_schema(list(schemas.values()))
        choices["unknown"] = handler.generate_schema(UnknownVariant)
        choices["instance"] = core_schema.any_schema()
        serialization = core_schema.plain_serializer_function_ser_schema(_build_class)
        return core_schema.tagged_union_schema(choices, self._select_choice, serialization=serialization)

    def _select_choice(self, value: Any) -> str:
        if isinstance(value, Model):
            return "instance"
        tag = value.get(self._wire_name) if isinstance(value, dict) else None
        if not isinstance(tag, str):
            return "untagged"
        return f"{self._wire_name}={tag}" if tag in self._classes else "unknown"


def _build_class(value: Any) -> Any:
    """Returns `value`, which pydantic then serializes by its own class. It would not build a deferred one itself."""
    if isinstance(value, Model):
        value.model_rebuild()
    return value


def _parse_datetime(value: Any, handler: pydantic.ValidatorFunctionWrapHandler) -> Any:
    parsed = handler(value)
    return parsed.replace(tzinfo=timezone.utc) if isinstance(value, str) and parsed.tzinfo is None else parsed


def _restore_digits(value: Any) -> Any:
    return value.text if isinstance(value, JsonFloat) else value


def _decode_base64(value: Any) -> Any:
    return base64.b64decode(value, validate=True) if isinstance(value, str) else value


def _encode_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def is_file(value: Any) -> bool:
    return isinstance(value, (bytes, bytearray, memoryview, File, os.PathLike, io.IOBase)) or hasattr(value, "read")


def _validate_file(value: Any) -> Any:
    if isinstance(value, str) or is_file(value):
        return value
    raise ValueError("must be bytes, a binary file, a Path or a File")


DateTime: TypeAlias = Annotated[datetime, pydantic.WrapValidator(_parse_datetime)]
"""A timestamp. One that is received without an offset is UTC."""
DecimalString: TypeAlias = Annotated[Decimal, pydantic.BeforeValidator(_restore_digits)]
DecimalNumber: TypeAlias = Annotated[DecimalString, pydantic.AfterValidator(lambda number: JsonDecimal(number))]
Binary: TypeAlias = Annotated[
    bytes, pydantic.BeforeValidator(_decode_base64), pydantic.PlainSerializer(_encode_base64, when_used="json")
]
FileInput: TypeAlias = Annotated[
    bytes | str | IO[bytes] | Path | File,
    pydantic.GetPydanticSchema(
        lambda _source, _handler: core_schema.no_info_after_validator_function(_validate_file, core_schema.any_schema())
    ),
]
"""A file to send. A `str` is the content, and never a path."""


def iterate_properties(model: pydantic.BaseModel) -> Iterator[tuple[str, Any]]:
    """Yields the wire name and the value of each property that is present."""
    cls = type(model)
    # The aliases of a class with forward references are unknown until it is built.
    cls.model_rebuild()
    extra = model.model_extra or {}
    for name, field in cls.model_fields.items():
        value = vars(model).get(name)
        # `model_fields_set` also has the names of undeclared properties.
        if value is not None or (name in model.model_fields_set and name not in extra):
            yield field.serialization_alias or name, value
    yield from extra.items()


def export_lazily(namespace: dict[str, Any], names_by_module: Mapping[str, str]) -> None:
    """Makes the package with the globals `namespace` import each of the space-separated names on first access."""
    modules = {name: module for module, names in names_by_module.items() for name in names.split(" ")}

    def import_name(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        namespace[name] = getattr(importlib.import_module(f".{modules[name]}", namespace["__name__"]), name)
        return namespace[name]

    namespace.update(__all__=list(modules), __getattr__=import_name, __dir__=lambda: list(modules))
