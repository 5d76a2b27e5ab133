"""A type of exception for each of the command's exit codes."""

import sys
import warnings
from types import FrameType


class KilnError(Exception):
    """Any error of Kiln's. Its message is the command's."""


class SettingsError(KilnError, ValueError):
    """The arguments contradict themselves, or pass a limit."""


class InputError(KilnError, ValueError):
    """A scene, a graph, a checkpoint or the weights are bad or missing, or lack what was named."""


class DeviceError(KilnError, RuntimeError):
    """The device is missing or has faulted."""


class OutOfMemoryError(KilnError, MemoryError):
    """The device or the host has no room for the job."""


class OutputError(KilnError, OSError):
    """A file could not be written. One that was there before is untouched."""


class KilnWarning(UserWarning):
    """Something was ignored or repaired."""


def warn(message: str) -> None:
    """Blame the nearest caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, KilnWarning, stacklevel=level)
