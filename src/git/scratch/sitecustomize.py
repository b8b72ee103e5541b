"""Turns imports from a project's live tree to ralph's copy or worktree of it."""

from __future__ import annotations

import os
import sys

# Every Python process loads this file, so it does not import `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "roots"), "rb") as roots:
    ROOTS = [os.fsdecode(root) + os.sep for root in roots.read().split(b"\0")]
COPY, LIVE = ROOTS[0], tuple(ROOTS[1:])
# An interpreter or an environment may lie in the project, and is none of its code.
PREFIXES = [os.path.realpath(path) + os.sep for path in (sys.prefix, sys.base_prefix)]
INSTALLED = tuple(prefix for prefix in PREFIXES if prefix.startswith(LIVE))


def in_copy(path: str) -> str:
    if not isinstance(path, str) or not os.path.isabs(path) or "site-packages" in path:
        return path
    real = os.path.realpath(path) + os.sep
    # A worktree may lie inside the live tree.
    if real.startswith((COPY,) + INSTALLED) or "site-packages" in real:
        return path
    live = next((root for root in LIVE if real.startswith(root)), None)
    return path if live is None else os.path.normpath(COPY + real[len(live) :])


class CopyFinder:
    """Corrects what the other finders find, since editable installs bring many."""

    asking: set[str] = set()

    @classmethod
    def find_spec(
        cls,
        name: str,
        path: Sequence[str] | None = None,
        target: ModuleType | None = None,
    ) -> ModuleSpec | None:
        # Another finder may ask all the others in its turn.
        if name in cls.asking:
            return None
        cls.asking.add(name)
        try:
            later = sys.meta_path[sys.meta_path.index(cls) + 1 :]
            finders = (finder for finder in later if hasattr(finder, "find_spec"))
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec = next((spec for spec in specs if spec is not None), None)
        finally:
            cls.asking.discard(name)
        if spec is None or spec.origin is None or in_copy(spec.origin) == spec.origin:
            return spec
        if not os.path.exists(in_copy(spec.origin)):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, in_copy(spec.origin))


# This module hides another of the same name. That may be a worktree's, so it goes
# first and this has the last word.
sys.path[:] = [entry for entry in sys.path if entry != HERE]
this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = this

sys.path[:] = [in_copy(entry) for entry in sys.path]
sys.meta_path.insert(0, CopyFinder)
