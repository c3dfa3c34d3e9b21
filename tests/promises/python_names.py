"""The public Python names of the release, and how to describe one."""

import importlib
import inspect

_MODULES = {
    "refreshd.daemon.api": (
        "open_store Store Page ExportedPage Hit Change Passage Version Diff Span RefreshdError"
        " StoreError UsageError CursorError NotFound Store.id Store.cursor Store.page Store.pages"
        " Store.changes Store.latest_changes Store.search Store.versions Store.diff Store.close"
    ),
    "refreshd.refresh.page.comparison": "compare Capture Rules",
    "refreshd.refresh.schedule.scheduler": (
        "Scheduler Scheduler.observe Scheduler.next_visit Observation Fit"
    ),
    "refreshd.refresh.schedule.policies": "Policy.worth PolicyError",
    "refreshd.refresh.schedule.sketch": "sign",
    "refreshd.refresh.page.decode": "decode Decoded",
    "refreshd.refresh.arabic.fold": "tidy fold_for_comparison fold_broadly",
    "refreshd.refresh.arabic.noise": "mask_noise",
    "refreshd.refresh.arabic.reduction": "reduce shingles",
}
PUBLIC = [f"{module}:{name}" for module, names in _MODULES.items() for name in names.split()]


def describe(name):
    """The parameters of what is called, a record's fields among them, or the bases of an error."""
    module, path = name.split(":")
    found = importlib.import_module(module)
    for part in path.split("."):
        found = getattr(found, part)
    if not callable(found):
        return {}
    if isinstance(found, type) and issubclass(found, Exception):
        return {"bases": [base.__name__ for base in found.__mro__[1:]]}
    return {"parameters": [*map(_parameter, inspect.signature(found).parameters.values())]}


def _parameter(given):
    described = {
        "name": given.name,
        "positional": given.kind is not given.KEYWORD_ONLY,
        "keyword": given.kind is not given.POSITIONAL_ONLY,
    }
    if given.default is not given.empty:
        # A record's own repr grows with its fields.
        is_record = hasattr(given.default, "__struct_fields__")
        described["default"] = type(given.default).__name__ if is_record else repr(given.default)
    return described
