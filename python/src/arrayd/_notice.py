"""Notices as Python's warnings."""

import inspect
import os
import traceback
import warnings


class Notice(UserWarning):
    """Something worked, but is probably not what was meant."""


def notify(text: str) -> None:
    """Warns at the line that called this package."""
    ours = (os.path.dirname(__file__), os.path.join(os.path.dirname(os.__file__), "contextlib.py"))
    frames = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(inspect.currentframe())]
    depth = next((depth for depth, path in enumerate(frames) if not path.startswith(ours)), 0)
    warnings.warn(text, Notice, stacklevel=depth + 1)
