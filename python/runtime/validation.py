"""Validates received values. Many APIs omit properties that their documents call required, so a result may too."""

from __future__ import annotations

from functools import cache
from typing import Any

import pydantic

from .model import Model
from .reflection import get_fields, get_item_types, get_members, list_models, select_model


@cache
def _get_adapter(annotation: Any) -> pydantic.TypeAdapter[Any]:
    # An adapter discards the schema that it generates for a deferred model, but reuses that of a built one.
    if len(models := list_models(get_members(annotation))) == 1:
        models[0].model_rebuild()
    return pydantic.TypeAdapter(annotation)


def validate_complete(annotation: Any, value: Any) -> Any:
    return _get_adapter(annotation).validate_python(value, by_alias=True, by_name=False)


def validate_partial(annotation: Any, value: Any) -> Any:
    """Validates `value`, except that a model may lack fields. Reading such a field raises `AttributeError`."""
    try:
        return validate_complete(annotation, value)
    except pydantic.ValidationError:
        members = get_members(annotation)
        if isinstance(value, dict) and (cls := select_model(members, value, get_fields)):
            return _construct_model(cls, value)
        item_types = get_item_types(members, type(value))
        if not item_types:
            raise
    if isinstance(value, list):
        return [validate_partial(item_types[0], item) for item in value]
    return {key: validate_partial(item_types[0], child) for key, child in value.items()}


def _construct_model(cls: type[Model], value: dict[str, Any]) -> Any:
    fields = get_fields(cls)
    model: Any = cls.model_construct()
    for wire_name, child in value.items():
        if field := fields.get(wire_name):
            model.__dict__[field.name] = validate_partial(field.annotation, child)
            model.model_fields_set.add(field.name)
        else:
            model.model_extra[wire_name] = child
    return model
