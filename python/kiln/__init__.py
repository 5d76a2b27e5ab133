"""Renders, bakes, shader graphs and ray queries on CUDA or on the CPU, with the same bits on both.

Keywords and their defaults are those of the ``kiln`` command, with ``_`` for ``-``.
"""

from kiln._errors import (
    DeviceError,
    InputError,
    KilnError,
    KilnWarning,
    OutOfMemoryError,
    OutputError,
    SettingsError,
)
from kiln._jobs import (
    DeviceInfo,
    Lightmaps,
    Parity,
    Pictures,
    Probes,
    bake,
    denoise,
    devices,
    lightmap,
    parity,
    preview,
    render,
)
from kiln._native import NUMERICS_VERSION
from kiln._native import VERSION as __version__
from kiln._rays import Hits, RayQueries, Surfaces
from kiln._renderer import Renderer
from kiln._scene import Scene
from kiln._shader import Shader, evaluate

__all__ = [
    "NUMERICS_VERSION",
    "DeviceError",
    "DeviceInfo",
    "Hits",
    "InputError",
    "KilnError",
    "KilnWarning",
    "Lightmaps",
    "OutOfMemoryError",
    "OutputError",
    "Parity",
    "Pictures",
    "Probes",
    "RayQueries",
    "Renderer",
    "Scene",
    "SettingsError",
    "Shader",
    "Surfaces",
    "__version__",
    "bake",
    "denoise",
    "devices",
    "evaluate",
    "lightmap",
    "parity",
    "preview",
    "render",
]
