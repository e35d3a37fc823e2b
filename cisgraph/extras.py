"""Libraries that only some formats need."""

from importlib import import_module
from types import ModuleType

from cisgraph.errors import InputError


def optional_module(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra of cisgraph installs it."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"{purpose} needs {module}. Install it with: pip install 'cisgraph[{extra}]'"
        ) from None
