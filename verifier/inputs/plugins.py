"""Find a user's own class: by `package.module:Class`, or by the name that a package's entry point gives it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import TypeVar

from ..outcomes import VerificationError
from .documents import suggest

Base = TypeVar("Base")


def load_class(
    name: str, base: type[Base], built_in: Iterable[str], error: Callable[[str], VerificationError]
) -> type[Base]:
    """A subclass of `base`. For `Oracle`, the entry points are those of the group `pixelfence.oracles`."""
    from importlib.metadata import EntryPoint

    kind = base.__name__.lower()
    path = name if ":" in name else _offered(name, kind, built_in, error)
    try:
        found = EntryPoint(name, path.strip(), kind).load()
    except (Exception, SystemExit) as cause:
        way_out = "Install its package, or put its folder on PYTHONPATH."
        raise error(f"it cannot be imported ({described(cause)}). {way_out}") from None
    if not (isinstance(found, type) and issubclass(found, base)) or inspect.isabstract(found):
        methods = ", ".join(f"`{method}`" for method in sorted(getattr(base, "__abstractmethods__", ())))
        raise error(f"it is no {kind}. Subclass pixelfence.verifier.{base.__name__} and define {methods}.")
    return found


def _offered(name: str, kind: str, built_in: Iterable[str], error: Callable[[str], VerificationError]) -> str:
    """The path that an entry point gives. This reads every installed package's metadata."""
    from importlib.metadata import entry_points

    points = entry_points(group=f"pixelfence.{kind}s")
    paths = sorted({point.value for point in points.select(name=name)})
    if len(paths) > 1:
        raise error(f"several installed packages offer it. Name one of: {', '.join(paths)}.")
    if not paths:
        near = suggest(name, [*built_in, *sorted(points.names)])
        raise error(f"there is no such {kind}. {near} Name your own as `package.module:Class`.")
    return paths[0]


def described(error: BaseException) -> str:
    """Another party's exception on one short line, without the query of any URL in it, which may be a secret."""
    words = [word.partition("?")[0] if "://" in word else word for word in str(error).split()]
    return f"{type(error).__name__}: {' '.join(words)[:300]}".rstrip(": .")
