"""Ray queries, on NumPy arrays or on the tensors of PyTorch and CuPy."""

import math
import sys
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from kiln import _arrays, _native
from kiln._errors import SettingsError
from kiln._options import DeviceOptions
from kiln._scene import Scene, native_scene

# The floats of the record that each query gives.
_RECORD = {"closest": 6, "surface": 20, "any": 1}


@dataclass(frozen=True)
class Hits:
    """Where each ray meets a triangle. A miss has a `t` of infinity and indices of -1.

    The fields are views of one array, which is of the rays' own library and device.
    """

    t: Any
    barycentric: Any
    object: Any
    primitive: Any
    triangle: Any


@dataclass(frozen=True)
class Surfaces(Hits):
    """A hit and the surface there, in world space. `normal` is that of the vertices. A miss has zeros."""

    position: Any
    geometric_normal: Any
    normal: Any
    uv: Any
    uv1: Any
    material: Any


class RayQueries:
    """A copy of a scene on one device, for batches of rays. Both sides of a triangle stop a ray.

    Origins and directions have the shape (..., 3), and the bounds on `t` are numbers or have the shape (...). All are
    broadcast together. `t` is in lengths of the direction. If any is a PyTorch or CuPy tensor on a GPU, all stay
    there: a query waits for the work so far on that library's current stream, and its results are complete when it
    returns. With `opaque`, a material's alpha lets no ray through.
    """

    def __init__(self, scene: Scene, *, opaque: bool = False, **options: Unpack[DeviceOptions]) -> None:
        self._queries = _native.RayQueries(native_scene(scene), {**options, "opaque": opaque})

    @property
    def device(self) -> str:
        """The id of its device."""
        return self._queries.device

    def closest_hits(self, origins: Any, directions: Any, *, min_t: Any = 0.0, max_t: Any = math.inf) -> Hits:
        """Find the nearest hit of each ray."""
        return Hits(*_hit(*self._trace("closest", [origins, directions, min_t, max_t])))

    def surfaces(self, origins: Any, directions: Any, *, min_t: Any = 0.0, max_t: Any = math.inf) -> Surfaces:
        """Find the nearest hit of each ray, with the position, normals, UVs and material there."""
        floats, integers = self._trace("surface", [origins, directions, min_t, max_t])
        vectors = [floats[..., start:end] for start, end in [(6, 9), (9, 12), (12, 15), (15, 17), (17, 19)]]
        return Surfaces(*[*_hit(floats, integers), *vectors, integers[..., 19]])

    def any_hits(self, origins: Any, directions: Any, *, min_t: Any = 0.0, max_t: Any = math.inf) -> Any:
        """Tell whether each ray meets anything, which is quicker to find."""
        return self._trace("any", [origins, directions, min_t, max_t])[1][..., 0] != 0

    def _trace(self, query: str, inputs: list[Any]) -> tuple[Any, Any]:
        """Give the records, as floats and as integers."""
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        for values in inputs:
            if torch and isinstance(values, torch.Tensor) and values.is_cuda:
                with torch.cuda.device(values.device):
                    placed = {"dtype": torch.float32, "device": values.device}
                    return self._on_gpu(query, torch, [_tensor(torch, it, placed) for it in inputs], placed)
            if cupy and isinstance(values, cupy.ndarray):
                with values.device:
                    placed = {"dtype": cupy.float32}
                    return self._on_gpu(query, cupy, [_array(cupy, it) for it in inputs], placed)
        arrays = [_arrays.floats(name, it) for name, it in zip(_NAMES, inputs, strict=True)]
        shape, matrices = _matrices(np, arrays)
        records = self._queries.on_host(query, matrices).reshape(*shape, _RECORD[query])
        return records, records.view(np.int32)

    def _on_gpu(self, query: str, library: Any, inputs: list[Any], placed: dict[str, Any]) -> tuple[Any, Any]:
        shape, matrices = _matrices(library, inputs)
        # The library's own allocator knows its streams, and keeps its memory from one call to the next.
        records = library.empty((math.prod(shape), _RECORD[query]), **placed)
        if len(records):
            self._queries.on_gpu(query, [*matrices, records])
        if len(shape) != 1:
            records = records.reshape(*shape, _RECORD[query])
        return records, records.view(library.int32)


_NAMES = ["origins", "directions", "min_t", "max_t"]


def _tensor(torch: Any, values: Any, placed: dict[str, Any]) -> Any:
    """A number is filled in on the GPU, since a copy from the host would wait for the stream."""
    return torch.full((), values, **placed) if isinstance(values, float) else torch.as_tensor(values, **placed).detach()


def _array(cupy: Any, values: Any) -> Any:
    """CuPy gives DLPack a wrong stride for one that is negative."""
    array = cupy.asarray(values, cupy.float32)
    return array.copy() if min(array.strides, default=0) < 0 else array


def _matrices(library: Any, inputs: list[Any]) -> tuple[tuple[int, ...], list[Any]]:
    """Give the leading axes that the inputs have in common, and each input with a row for each ray."""
    shapes = [tuple(it.shape) for it in inputs]
    for name, shape in zip(_NAMES, shapes[:2], strict=False):
        if shape[-1:] != (3,):
            raise SettingsError(f"{name} must have 3 values along its last axis, and has the shape {shape}")
    try:
        shape = np.broadcast_shapes(shapes[0][:-1], shapes[1][:-1], *shapes[2:])
    except ValueError as error:
        raise SettingsError(f"the rays have no common shape: {error}") from None
    count = math.prod(shape)

    def rows(values: Any, whole: tuple[int, ...], columns: int) -> Any:
        if values.shape == whole == (count, columns):
            return values
        if not values.shape:
            return library.broadcast_to(values, (count, columns))
        return library.broadcast_to(values, whole).reshape(count, columns)

    return shape, [rows(it, (*shape, 3), 3) for it in inputs[:2]] + [rows(it, shape, 1) for it in inputs[2:]]


def _hit(floats: Any, integers: Any) -> list[Any]:
    return [floats[..., 0], floats[..., 1:3], integers[..., 3], integers[..., 4], integers[..., 5]]
