"""The options that every command takes, before or after its name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..errors import UsageError

if TYPE_CHECKING:
    from ..config.settings import Settings

Decorated = TypeVar("Decorated", bound=Callable[..., Any])


@dataclass
class Invocation:
    config: str | None = None
    store: str | None = None
    overrides: list[str] = field(default_factory=list)
    json: bool = False
    verbose: bool = False

    def load_settings(self) -> "Settings":
        """Read the settings afresh: defaults, then the file, then flags."""
        from ..config.load import load_settings

        settings = load_settings(self.config, self.store, self.overrides)
        if ":" in settings.refresh.policy:
            _try_policy(settings.refresh.policy)
        if settings.sinks:
            from ..sinks.sync.filters import check_filters

            check_filters(settings.sinks)
        return settings

    @cached_property
    def settings(self) -> "Settings":
        from .logs import start_logging

        start_logging(self.verbose)
        return self.load_settings()


def _try_policy(name: str) -> None:
    from ...refresh.schedule.policies import PolicyError, load_policy

    try:
        load_policy(name)
    except PolicyError as error:
        raise UsageError(f"refresh.policy: {error}") from None


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    invocation = context.ensure_object(Invocation)
    if option.name == "overrides":
        invocation.overrides.extend(value)
    elif value and option.name:
        setattr(invocation, option.name, value)


def common_options(function: Decorated) -> Decorated:
    """Add the shared options to a command, and pass it the `Invocation` as first argument."""
    options: list[tuple[tuple[str, ...], dict[str, Any]]] = [
        (("--verbose", "-v"), {"is_flag": True, "help": "Log every visit."}),
        (("--json",), {"is_flag": True, "help": "Write JSON."}),
        (
            ("--set", "overrides"),
            {"metavar": "KEY=VALUE", "multiple": True, "help": "Override a setting; repeatable."},
        ),
        (("--store",), {"metavar": "DIR", "help": "The store's folder."}),
        (("--config",), {"metavar": "FILE", "help": "The settings file."}),
    ]
    decorated: Any = click.make_pass_decorator(Invocation, ensure=True)(function)
    for names, attributes in options:
        option = click.option(*names, expose_value=False, callback=_remember, **attributes)
        decorated = option(decorated)
    return decorated
