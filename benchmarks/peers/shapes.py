"""Triangle meshes, and noise to roughen them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class Shape(NamedTuple):
    positions: Array
    normals: Array
    uvs: Array
    faces: Array


def waves(points: Array, frequency: float, seed: int, octaves: int = 4) -> Array:
    """Smooth noise of about -1 to 1, for points along the last axis."""
    random = np.random.default_rng(seed)
    total = np.zeros(points.shape[:-1])
    for octave in range(octaves):
        directions = random.standard_normal((points.shape[-1], 6)) * frequency * 2**octave
        total += np.sin(points @ directions + random.uniform(0, 2 * np.pi, 6)).mean(-1) / 2**octave
    return total


def quad(corner: ArrayLike, right: ArrayLike, up: ArrayLike) -> Shape:
    """A parallelogram that faces `right` cross `up`."""
    uvs = np.array([[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]])
    sides = np.array([right, up], float)
    normal = np.cross(*sides)
    positions = np.asarray(corner) + np.abs(uvs - [0, 1]) @ sides
    return Shape(positions, np.tile(normal / np.linalg.norm(normal), (4, 1)), uvs, np.array([[0, 1, 2], [0, 2, 3]]))


def ground(half: float) -> Shape:
    return quad((-half, 0, half), (2 * half, 0, 0), (0, 0, -2 * half))


def sides_of_box(low: ArrayLike, high: ArrayLike, *, inwards: bool = False) -> list[Shape]:
    """The faces at -X, +X, -Y, +Y, -Z and +Z."""
    edges = np.diag(np.subtract(high, low))
    sides = []
    for axis, is_far in np.ndindex(3, 2):
        right, up = edges[(axis + 1) % 3], edges[(axis + 2) % 3]
        corner = np.asarray(low) + is_far * edges[axis]
        sides.append(quad(corner, right, up) if is_far != inwards else quad(corner, up, right))
    return sides


def join(shapes: Sequence[Shape]) -> Shape:
    """One shape, in whose UVs each part has a cell of its own."""
    side = int(np.ceil(np.sqrt(len(shapes))))
    firsts = np.cumsum([0] + [len(shape.positions) for shape in shapes[:-1]])
    return Shape(
        np.concatenate([shape.positions for shape in shapes]),
        np.concatenate([shape.normals for shape in shapes]),
        np.concatenate([(0.02 + 0.96 * shape.uvs + divmod(i, side)) / side for i, shape in enumerate(shapes)]),
        np.concatenate([shape.faces + first for shape, first in zip(shapes, firsts, strict=True)]),
    )


def box(low: ArrayLike, high: ArrayLike) -> Shape:
    return join(sides_of_box(low, high))


def sheet(point: Callable[[Array, Array], Array], columns: int, rows: int) -> Shape:
    """A smooth surface over the unit square. From its front, u runs to the right and v down."""
    u, v = (it.ravel() for it in np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1)))
    step = 1e-4
    normals = np.cross(point(u, v + step) - point(u, v - step), point(u + step, v) - point(u - step, v))
    above = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).ravel()
    below = above + columns + 1
    faces = np.stack([above, below, below + 1, above, below + 1, above + 1], -1).reshape(-1, 3)
    return Shape(point(u, v), normals / np.linalg.norm(normals, axis=1, keepdims=True), np.stack([u, v], -1), faces)


def _around(u: Array, radius: Array, height: Array) -> Array:
    return np.stack([radius * np.sin(2 * np.pi * u), height, radius * np.cos(2 * np.pi * u)], -1)


def vase(columns: int) -> Shape:
    """It stands on the origin, and is 1 high."""

    def point(u: Array, v: Array) -> Array:
        ribs = 0.01 * np.sin(24 * np.pi * u) * np.sin(np.pi * v)
        return _around(u, 0.2 - 0.11 * np.sin(6 * v + 0.4) + ribs, 1 - v)

    return sheet(point, columns, columns // 2)


def rock(columns: int, detail: float) -> Shape:
    """A lumpy ball of about unit radius, with bumps and grooves of that depth."""

    def point(u: Array, v: Array) -> Array:
        # It stops short of the poles, where triangles would have no area.
        polar = np.pi * (0.01 + 0.98 * v)
        unit = _around(u, np.sin(polar), np.cos(polar))
        radius = 1 + 0.25 * waves(unit, 1, 1, 2) + detail * np.tanh(4 * waves(unit, 7, 2, 3))
        return unit * radius[:, None]

    return sheet(point, columns, columns // 2)


def knot(columns: int) -> Shape:
    """A trefoil that stands on the origin, and is about 1 across."""

    def path(turn: Array) -> Array:
        ring = 2 + np.cos(3 * turn)
        return np.stack([ring * np.cos(2 * turn), ring * np.sin(2 * turn) + 3.1, np.sin(3 * turn)], -1) / 6

    def point(u: Array, v: Array) -> Array:
        turn, twist = 2 * np.pi * u, 2 * np.pi * v[:, None]
        ahead = path(turn + 1e-3) - path(turn - 1e-3)
        side = np.cross(ahead, [0, 0, 1])
        up = np.cross(ahead, side)
        side, up = (it / np.linalg.norm(it, axis=1, keepdims=True) for it in (side, up))
        return path(turn) + 0.07 * (side * np.cos(twist) + up * np.sin(twist))

    return sheet(point, columns, columns // 16)


def crown(leaves: int) -> Shape:
    """The leaves of a tree that is about 5 high."""
    random = np.random.default_rng(3)
    boughs = random.standard_normal((12, 3)) * (0.7, 0.6, 0.7) + (0, 3.4, 0)
    centres = boughs[random.integers(12, size=leaves)] + 0.3 * random.standard_normal((leaves, 3))
    return join([quad(centre, *(0.09 * random.standard_normal((2, 3)))) for centre in centres])
