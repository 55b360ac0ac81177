"""How `--help` shows flags and arguments: in users' words, where Typer would print Python types."""

from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

_VALUE_NAMES = {"int": "N", "int range": "N", "float": "X", "float range": "X", "path": "FILE"}


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_value_names(super().get_params(ctx), ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [one for one in self.get_params(ctx) if isinstance(one, TyperArgument)]
        names = [str(one.metavar) if one.required else f"[{one.metavar}]" for one in arguments]
        return ["[OPTIONS]", *names]


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_value_names(super().get_params(ctx), ctx)


def _with_value_names(parameters: list[Any], ctx: Any) -> list[Any]:
    for parameter in parameters:
        if isinstance(parameter, TyperArgument):
            parameter.metavar = parameter.metavar or parameter.name.upper()
            # Its name says what it is.
            parameter.display_type_rich = lambda ctx: None  # type: ignore[method-assign]
        elif parameter.metavar is None:
            parameter.metavar = _value_name(parameter, ctx)
    return parameters


def _value_name(option: TyperOption, ctx: Any) -> str:
    if option.is_flag:
        return ""
    kind = option.display_type(ctx).strip("<>")
    if "|" in kind:
        return kind
    return _VALUE_NAMES.get(kind) or max(option.opts, key=len).rpartition("-")[2].upper()
