"""Brings arrays of any layout and type to the one form that the native module takes."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kiln._errors import SettingsError

Floats: TypeAlias = NDArray[np.float32]
Path: TypeAlias = str | os.PathLike[str]


def floats(name: str, values: ArrayLike) -> Floats:
    """Give real numbers as C-contiguous float32."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return np.require(array, np.float32, ["C", "A"])


def indices(name: str, values: ArrayLike) -> NDArray[np.uint32]:
    """Give indices as C-contiguous uint32."""
    array = np.asarray(values)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, not {array.dtype}")
    if array.size and not 0 <= array.min() <= array.max() < 1 << 32:
        raise SettingsError(f"{name} has an index that is negative or too large")
    return np.require(array, np.uint32, ["C", "A"])


def rgba(name: str, values: ArrayLike) -> Floats:
    """Give colours an alpha of 1 if they have none."""
    array = floats(name, values)
    if array.shape[-1:] == (3,):
        return np.concatenate([array, np.ones_like(array[..., :1])], axis=-1)
    return array


def unit_colors(name: str, values: ArrayLike) -> Floats:
    """Like `rgba`, where 8 and 16 bits stand for 0 to 1."""
    array = np.asarray(values)
    is_coded = array.dtype in (np.uint8, np.uint16)
    return rgba(name, array / np.iinfo(array.dtype).max if is_coded else array)


def texture(name: str, values: ArrayLike) -> NDArray[np.uint16]:
    """Give the codes of a texture, of 16 bits."""
    return np.asarray(np.rint(np.nan_to_num(unit_colors(name, values)).clip(0, 1) * 65535), np.uint16)


def native(options: Mapping[str, Any]) -> dict[str, Any]:
    """Convert those keywords that take an array or an object of this package."""
    converted = dict(options)
    for name, value in options.items():
        if value is None or isinstance(value, str | os.PathLike):
            continue
        if name == "env":
            is_graph = hasattr(value, "_shader")
            converted[name] = (
                value._shader if is_graph else np.ascontiguousarray(np.atleast_1d(floats(name, value))[..., :3])
            )
        elif name == "shaders":
            converted[name] = {key: getattr(shader, "_shader", shader) for key, shader in dict(value).items()}
        elif name == "transform":
            converted[name] = np.asarray(value, np.float64).tolist()
        elif name.endswith("_texture"):
            converted[name] = texture(name, value)
    return converted
