"""Writes the API reference from the docstrings: `python docs/api.py`."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

HEAD = """# API

<!-- Generated: python docs/api.py -->

The public names are these. `import kernlemma as kl`.
"""


def signature(value: Any) -> str:
    if inspect.isclass(value) and issubclass(value, Exception):
        return "(*args)"
    parameters = inspect.signature(value).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return "" if any(p.name[0] == "_" for p in plain) else str(inspect.Signature(plain))


def sections(docstring: str) -> Iterator[str]:
    for section in re.split(r"\n\n(?=Args:|Example:)", docstring):
        title, _, body = section.partition("\n")
        if title == "Args:":
            entries = re.split(r"\n(?=\S)", textwrap.dedent(body))
            pairs = (" ".join(entry.split()).split(": ", 1) for entry in entries)
            yield "\n".join(f"- `{name}`: {meaning}" for name, meaning in pairs)
        elif title == "Example:":
            yield f"```pycon\n{textwrap.dedent(body)}\n\n```"
        else:
            yield section


def members(name: str, owner: type) -> Iterator[str]:
    for member, value in vars(owner).items():
        is_public = not member.startswith(("_", "set_")) or member == "__call__"
        if is_public and (inspect.isfunction(value) or isinstance(value, property)):
            call = signature(value) if callable(value) else ""
            summary = " ".join((inspect.getdoc(value) or "").partition("\n\n")[0].split())
            yield f"- `{name}.{member}{call}`{': ' * bool(summary)}{summary}"


def page() -> str:
    parts = [HEAD.rstrip()]
    for module in map(import_module, ("kernlemma", "kernlemma.matrices", "kernlemma.estimators")):
        parts.append(f"## {module.__name__}")
        for name in sorted(module.__all__, key=str.lower):
            value = getattr(module, name)
            call = textwrap.fill(name + signature(value), 96, subsequent_indent="    ")
            parts += [
                f"### {name}",
                f"```python\n{call}\n```",
                *sections(inspect.getdoc(value) or ""),
            ]
            if inspect.isclass(value) and (listed := "\n".join(members(name, value))):
                parts += ["Members:", listed]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
