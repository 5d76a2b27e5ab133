"""The jobs of the command, as functions."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kiln import _arrays, _native
from kiln._arrays import Floats
from kiln._options import BakeOptions, DenoiseOptions, LightmapOptions, ParityOptions, RenderOptions
from kiln._scene import Scene, native_scene


class Pictures(dict[str, Floats]):
    """Linear RGBA of (rows, columns, 4), top row first, by the name of its pass.

    `stats` is what `--stats` writes, with the digest, and `report` what a bake's `--report` does.
    """

    def __init__(self, named: Iterable[tuple[str, Floats]] = (), rest: str = "{}") -> None:
        super().__init__(named)
        figures = json.loads(rest)
        self.stats: dict[str, Any] = figures.get("stats", {})
        self.report: dict[str, Any] = figures.get("report", {})


@dataclass(frozen=True)
class DeviceInfo:
    """A device. Its id is what the keyword `device` takes."""

    id: str
    name: str
    threads: int
    memory_bytes: int | None


@dataclass(frozen=True)
class Probes:
    """A grid of light probes, whose arrays have the leading axes z, y and x."""

    origin: tuple[float, float, float]
    spacing: float
    harmonics: Floats
    cubes: Floats
    inside: NDArray[np.bool_]


@dataclass(frozen=True)
class Lightmaps:
    """A level's light. Each list has an entry for each page, or none if that was not asked for."""

    pages: list[Floats]
    shadow_masks: list[Floats]
    harmonics: list[list[Floats]]
    probes: Probes | None
    manifest: dict[str, Any]
    report: dict[str, Any]
    stats: dict[str, Any]


@dataclass(frozen=True)
class Parity:
    """Each run's job, device, kernel mode, digest and difference. It is true if there is no difference."""

    runs: list[dict[str, Any]]

    @property
    def differences(self) -> list[dict[str, Any]]:
        """The runs whose bits are not the CPU's, or not the pinned ones."""
        return [run for run in self.runs if run["difference"] is not None]

    def __bool__(self) -> bool:
        return not self.differences


def devices() -> list[DeviceInfo]:
    """List the CPU, and each GPU that can be used."""
    return [DeviceInfo(**device) for device in json.loads(_native.devices())]


def render(scene: Scene, **options: Unpack[RenderOptions]) -> Pictures:
    """Render a scene through a camera, as `kiln render` does. Alpha is premultiplied."""
    return Pictures(*_native.render(native_scene(scene), False, _arrays.native(options)))


def preview(scene: Scene, **options: Unpack[RenderOptions]) -> Pictures:
    """Make a picture of a model with a view, a studio and a shadow that suit it, as `kiln preview` does."""
    return Pictures(*_native.render(native_scene(scene), True, _arrays.native(options)))


def bake(scene: Scene, *, high: Scene | None = None, **options: Unpack[BakeOptions]) -> Pictures:
    """Bake surfaces to textures, as `kiln bake` does. With `high`, that scene's objects are shaded in their place.

    With `udim` or `sets`, a key is the pass and the tile or the set, as in "ao.1001". An `output` that ends in .glb
    is the scene's file with the bake attached.
    """
    sources = None if high is None else native_scene(high)
    return Pictures(*_native.bake(native_scene(scene), sources, _arrays.native(options)))


def lightmap(scene: Scene, **options: Unpack[LightmapOptions]) -> Lightmaps:
    """Unwrap a level and bake its light, as `kiln lightmap` does. The `output` is a GLB with the lightmaps."""
    named, text = _native.lightmap(native_scene(scene), _arrays.native(options))
    rest = json.loads(text)
    pages, masks, bands = ([it for own, it in named if own == kind] for kind in ("pages", "shadow_masks", "harmonics"))
    probes = None
    if grid := rest["probes"]:
        shape = grid["counts"][::-1]
        harmonics, cubes = (np.array(grid[it], np.float32).reshape(*shape, -1, 3) for it in ("harmonics", "cubes"))
        probes = Probes(tuple(grid["origin"]), grid["spacing"], harmonics, cubes, np.reshape(grid["inside"], shape))
    by_page = [bands[first : first + 4] for first in range(0, len(bands), 4)]
    return Lightmaps(pages, masks, by_page, probes, rest["manifest"], rest["report"], rest["stats"])


def denoise(
    picture: ArrayLike,
    albedo: ArrayLike | None = None,
    normal: ArrayLike | None = None,
    **options: Unpack[DenoiseOptions],
) -> Floats:
    """Take the noise out of any renderer's linear RGB or RGBA, as `kiln denoise` does. The result is RGBA."""
    given = {"picture": picture, "albedo": albedo, "normal": normal}
    arrays = {name: _arrays.rgba(name, values) for name, values in given.items() if values is not None}
    return _native.denoise({**options, **arrays})


def parity(scene: Scene | None = None, **options: Unpack[ParityOptions]) -> Parity:
    """Check that a GPU gives the CPU's bits, as `kiln parity` does. With no scene, the pinned digests count too."""
    return Parity(json.loads(_native.parity(None if scene is None else native_scene(scene), _arrays.native(options))))
