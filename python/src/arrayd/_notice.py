"""Notices as Python's warnings, and errors that say what they are about."""

import inspect
import os
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class Notice(UserWarning):
    """Something worked, but is probably not what was meant."""


def notify(text: str) -> None:
    """Warns at the line that called this package."""
    ours = (os.path.dirname(__file__), os.path.join(os.path.dirname(os.__file__), "contextlib.py"))
    frames = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(inspect.currentframe())]
    depth = next((depth for depth, path in enumerate(frames) if not path.startswith(ours)), 0)
    warnings.warn(text, Notice, stacklevel=depth + 1)


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Starts an error's message with its subject, unless it names that already."""
    try:
        yield
    except Exception as error:
        if subject not in str(error):
            error.args = (f"{subject}: {error}",)
        raise
