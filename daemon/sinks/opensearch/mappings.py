"""How the fields of the exported records are indexed."""

from typing import Any

from msgspec import Struct, inspect

# Lucene's analyzer: it folds spelling and digits, drops stop words and takes light stems. Being
# built in, it also suits an index that the user made.
_PROSE = {"type": "text", "analyzer": "arabic"}
_KEYWORD = {"type": "keyword", "ignore_above": 8000}  # a term is limited to 32,766 bytes
_DATE = {"type": "date", "ignore_malformed": True}
_BY_NAME: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("title", "text", "headings", "description", "comments"), _PROSE),
    **dict.fromkeys(("author", "section", "tags"), _PROSE | {"fields": {"keyword": _KEYWORD}}),
    **dict.fromkeys(("published", "modified", "fetched_at", "changed_at", "next_visit"), _DATE),
}
_BY_TYPE: dict[type, dict[str, Any]] = {
    inspect.StrType: _KEYWORD,
    inspect.IntType: {"type": "long"},
    inspect.FloatType: {"type": "double"},
    inspect.BoolType: {"type": "boolean"},
}
_ONLY_KEPT = {"type": "object", "enabled": False}


def properties(record: type[Struct]) -> dict[str, dict[str, Any]]:
    described = inspect.type_info(record)
    assert isinstance(described, inspect.StructType)
    return {field.name: _BY_NAME.get(field.name) or _of(field.type) for field in described.fields}


def _of(kind: inspect.Type) -> dict[str, Any]:
    if isinstance(kind, inspect.UnionType):
        return _of(kind.types[0])
    if isinstance(kind, inspect.ListType):
        return _of(kind.item_type)
    return _BY_TYPE.get(type(kind), _ONLY_KEPT)
