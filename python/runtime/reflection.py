"""Reads the annotations of generated code at run time."""

from __future__ import annotations

import builtins
import datetime
import importlib
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from typing_extensions import TypeAliasType

from .model import DecimalNumber, FileInput, Model, UnknownVariant

_MARKED_TYPES = (DecimalNumber, FileInput)


class FieldType(NamedTuple):
    name: str
    wire_name: str
    annotation: Any


@cache
def evaluate_annotation(text: str) -> Any:
    """Evaluates a constant of the generated code, as `typing.get_type_hints` would. This loads its models."""
    namespace = {
        "_models": importlib.import_module("..models", __package__),
        "_rt": importlib.import_module(".", __package__),
        "_builtins": builtins,
        "_dt": datetime,
        "Annotated": Annotated,
        "Any": Any,
        "Literal": Literal,
    }
    return eval(text, namespace)


@cache
def get_fields(cls: type[Model]) -> dict[str, FieldType]:
    """Returns the fields of `cls` by their wire names."""
    cls.model_rebuild()
    fields = cls.model_fields.items()
    types = (FieldType(name, field.serialization_alias or name, field.rebuild_annotation()) for name, field in fields)
    return {field.wire_name: field for field in types}


@cache
def get_members(annotation: Any) -> tuple[Any, ...]:
    """Flattens unions, aliases and tuples of annotations. Only `DecimalNumber` and `FileInput` keep their metadata."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, str):
        return get_members(evaluate_annotation(annotation))
    if isinstance(annotation, TypeAliasType):
        return get_members(eval(annotation.__value__, vars(sys.modules[str(annotation.__module__)])))
    if origin is Annotated:
        marked = tuple(each for each in _MARKED_TYPES if get_args(each)[-1] in arguments)
        return marked or get_members(arguments[0])
    if isinstance(annotation, tuple) or origin in (Union, UnionType):
        return tuple(member for each in arguments or annotation for member in get_members(each))
    return () if annotation is UnknownVariant else (annotation,)


def list_models(members: Iterable[Any]) -> list[type[Model]]:
    return [each for each in members if get_origin(each) is None and isinstance(each, type) and issubclass(each, Model)]


def get_item_types(members: Iterable[Any], container: type) -> tuple[Any, ...]:
    """Returns the item type of each list in `members`, or the value type of each dict, as `container` selects."""
    return tuple(get_args(member)[-1] for member in members if get_origin(member) is container)


def select_model(
    members: Iterable[Any], value: Mapping[str, Any], get_keyed_fields: Callable[[type[Model]], Mapping[str, FieldType]]
) -> type[Model] | None:
    """Returns the model in `members` that has the tags of `value`, and then the most of its keys."""

    def compute_score(cls: type[Model]) -> tuple[bool, int]:
        fields = get_keyed_fields(cls)
        keys = fields.keys() & value.keys()
        return all(_allows_tag(fields[key].annotation, value[key]) for key in keys), len(keys)

    return max(list_models(members), key=compute_score, default=None)


def _allows_tag(annotation: Any, value: Any) -> bool:
    """False if `annotation` has only literal values, and `value` is none of them."""
    members = [member for member in get_members(annotation) if member is not NoneType]
    return value is None or any(get_origin(member) is not Literal or value in get_args(member) for member in members)
