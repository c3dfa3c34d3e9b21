"""What it takes for today's answer to hold all of the release's."""

import re

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def lost_values(then, now, path=""):
    """The values that are missing or different. An object may have gained fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        lost = [f"{path}/{key} is missing" for key in then if key not in now]
        kept = (key for key in then if key in now)
        return lost + [x for key in kept for x in lost_values(then[key], now[key], f"{path}/{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        pairs = enumerate(zip(then, now, strict=True))
        return [x for index, pair in pairs for x in lost_values(*pair, f"{path}/{index}")]
    same = then == now and isinstance(then, bool) == isinstance(now, bool)
    return [] if same else [f"{path} was {then!r} and is {now!r}"]


def shape(documents):
    """The types found at each path of some JSON documents, as {".a[].b": "null|string"}."""
    found = {}

    def walk(value, path):
        is_time = isinstance(value, str) and _TIME.fullmatch(value)
        found.setdefault(path or ".", set()).add("time" if is_time else _TYPES[type(value)])
        if isinstance(value, dict):
            for key, each in value.items():
                walk(each, f"{path}.{key}")
        elif isinstance(value, list):
            for each in value:
                walk(each, f"{path}[]")

    for document in documents:
        walk(document, "")
    return {path: "|".join(sorted(types)) for path, types in found.items()}


def lost_fields(then, now):
    """The paths of a shape that are missing or of another type."""
    lost = []
    for path, types in then.items():
        if path not in now:
            lost.append(f"{path} is missing")
        elif types != "null" and not _fits(set(types.split("|")), set(now[path].split("|"))):
            lost.append(f"{path} was {types} and is {now[path]}")
    return lost


def _fits(then, now):
    narrower = {"number": "integer", "string": "time"}
    return now != {"null"} and now <= then | {narrower.get(each) for each in then}


def lost_parameters(then, now):
    """Why a call that suited the first list of parameters may not suit the second."""
    lost, named = [], {each["name"]: each for each in now}
    for place, old in enumerate(then):
        new = named.pop(old["name"], None)
        if new is None:
            lost.append(f"{old['name']} is missing")
        elif old["positional"] and not (new["positional"] and now.index(new) == place):
            lost.append(f"{old['name']} has left its place")
        elif old["keyword"] and not new["keyword"]:
            lost.append(f"{old['name']} is no longer a keyword")
        elif "default" in old and old["default"] != new.get("default"):
            lost.append(f"{old['name']} has lost its default, {old['default']}")
    return lost + [f"{name} is new and required" for name in named if "default" not in named[name]]
