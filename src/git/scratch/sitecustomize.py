"""Turns imports from a project's live tree to ralph's scratch copy or worktree of it."""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "roots"), "rb") as roots:
    ROOTS = [os.fsdecode(root) + os.sep for root in roots.read().split(b"\0")]
COPY, LIVE = ROOTS[0], tuple(ROOTS[1:])
# An interpreter or an environment may lie in the project, and is none of its code.
INSTALLED = [os.path.realpath(prefix) + os.sep for prefix in (sys.prefix, sys.base_prefix)]
INSTALLED = tuple(prefix for prefix in INSTALLED if prefix.startswith(LIVE))


def in_copy(path):
    if not isinstance(path, str) or not os.path.isabs(path) or "site-packages" in path:
        return path
    real = os.path.realpath(path) + os.sep
    # A worktree may lie inside the live tree.
    if real.startswith((COPY,) + INSTALLED) or "site-packages" in real:
        return path
    live = next((root for root in LIVE if real.startswith(root)), None)
    return path if live is None else os.path.normpath(COPY + real[len(live):])


class CopyFinder:
    """Editable installs bring finders of many kinds, so this one corrects what the others find."""

    asking = set()

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        # Another finder may ask all the others in its turn.
        if name in cls.asking:
            return None
        cls.asking.add(name)
        try:
            later = sys.meta_path[sys.meta_path.index(cls) + 1:]
            specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
            spec = next((spec for spec in specs if spec is not None), None)
        finally:
            cls.asking.discard(name)
        if spec is None or in_copy(spec.origin) == spec.origin:
            return spec
        if not os.path.exists(in_copy(spec.origin)):
            raise ModuleNotFoundError("No module named %r" % name, name=name)
        from importlib.util import spec_from_file_location
        return spec_from_file_location(name, in_copy(spec.origin))


# This module hides another of the same name. That may be a worktree's, so it goes first and this has the last word.
sys.path[:] = [entry for entry in sys.path if entry != HERE]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this

sys.path[:] = [in_copy(entry) for entry in sys.path]
sys.meta_path.insert(0, CopyFinder)
