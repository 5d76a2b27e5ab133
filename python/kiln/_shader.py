"""Shader graphs, and their values at given points."""

import json
from collections.abc import Mapping
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from kiln import _arrays, _native
from kiln._arrays import Floats, Path
from kiln._errors import SettingsError
from kiln._options import DeviceOptions, Progress


class Shader:
    """A compiled shader graph, from its JSON or from a mapping of the same shape."""

    def __init__(self, graph: str | Mapping[str, Any]) -> None:
        self._shader = _native.Shader.parse(graph if isinstance(graph, str) else json.dumps(dict(graph)))

    @classmethod
    def load(cls, path: Path, *, allow_outside_files: bool = False) -> Self:
        """Read a graph's file, and the pictures that it names."""
        made = cls.__new__(cls)
        made._shader = _native.Shader.load(path, allow_outside_files)
        return made


def evaluate(
    shader: Shader,
    *,
    uv: ArrayLike | None = None,
    position: ArrayLike | None = None,
    normal: ArrayLike | None = None,
    color: ArrayLike | None = None,
    progress: Progress | None = None,
    **options: Unpack[DeviceOptions],
) -> Floats:
    """Give a graph's RGBA at each point, as an array of (..., 4).

    The leading axes of the inputs are broadcast together. What is left out is as `kiln eval` has it: a white square
    that faces +Z, on which the position is (u, 1 - v, 0).
    """
    if not isinstance(shader, Shader):
        raise TypeError(f"a kiln.Shader is needed, not a {type(shader).__name__}")
    given = {"uv": (0, 0) if uv is None else uv, "position": position, "normal": normal}
    inputs = {name: _arrays.floats(name, values) for name, values in given.items() if values is not None}
    if color is not None:
        inputs["color"] = _arrays.unit_colors("color", color)
    try:
        shape = np.broadcast_shapes(*(values.shape[:-1] for values in inputs.values()))
    except ValueError as error:
        raise SettingsError(f"the inputs have no common shape: {error}") from None
    points = {name: np.ascontiguousarray(np.broadcast_to(it, shape + it.shape[-1:])) for name, it in inputs.items()}
    return shader._shader.evaluate({**options, **points, "progress": progress}).reshape(*shape, 4)
