"""How an answer shows itself at the prompt and in a notebook."""

from importlib import import_module
from types import ModuleType


class Displayed:
    """Hands a value to the report layer, which lies above this one and so is loaded on demand."""

    def __repr__(self) -> str:
        return _notebook().as_text(self)

    def _repr_html_(self) -> str:
        return _notebook().as_html(self)


def _notebook() -> ModuleType:
    return import_module("kernlemma._reports.notebook")
