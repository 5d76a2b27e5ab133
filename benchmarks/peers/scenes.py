"""The benchmarks, and the scenes and skies that they need."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import exr
import shapes
from glb import Glb
from shapes import Array


class Benchmark(NamedTuple):
    """Its size and its samples are those for a GPU."""

    title: str
    words: str
    size: tuple[int, int]
    samples: int


_HD, _MAP = (1920, 1080), (2048, 2048)
_DARK = "--env-color 0,0,0"
_BAKE = "--margin 0 --pass"
_HIGH = f"bake sculpt.glb {_DARK} --object Low --from High --cage-extrusion 0.06 --max-ray-distance 0.15 {_BAKE}"

BENCHMARKS = {
    "cornell": Benchmark("Cornell box", f"render cornell.glb {_DARK}", _HD, 512),
    "vase": Benchmark("Textured vase in the sun", "render vase.glb --env sunny.exr", _HD, 512),
    "lamps": Benchmark("Still life under three lamps", f"render lamps.glb {_DARK}", _HD, 512),
    "forest": Benchmark("Forest under a soft sky", "render forest.glb --env overcast.exr", _HD, 256),
    "gallery": Benchmark("Gallery with windows and 24 panels", "render gallery.glb --env sunny.exr", _HD, 128),
    "lightmap": Benchmark(
        "The gallery's lightmap", f"bake gallery.glb --env sunny.exr --object Room {_BAKE} diffuse", _MAP, 128
    ),
    "occlusion": Benchmark("The vase's occlusion", f"bake vase.glb {_DARK} --object Vase {_BAKE} ao", _MAP, 512),
    "high_occlusion": Benchmark("Occlusion from high to low", f"{_HIGH} ao --ao-distance 0.5", _MAP, 128),
    "high_normal": Benchmark("Normals from high to low", f"{_HIGH} normal", _MAP, 16),
}


def _sky(sun: float, width: int = 1024) -> Array:
    """Clouds over a dark ground, and a sun of one degree that gives this irradiance."""
    rows, columns = np.mgrid[: width // 2, :width] + 0.5
    azimuth, polar = 2 * np.pi * (columns / width - 0.5), 2 * np.pi * rows / width
    rays = np.stack([np.cos(azimuth) * np.sin(polar), np.cos(polar), np.sin(azimuth) * np.sin(polar)], -1)
    height = rays[..., 1:2]
    clouds = (0.5 + shapes.waves(rays, 2, 4)[..., None]).clip(0, 1)
    above = (np.array([0.35, 0.5, 0.9]) * (1 - clouds) + clouds) * (0.5 + height)
    radiance = np.where(height > 0, above, np.array([0.12, 0.11, 0.09]))
    disc = rays @ (np.array([-0.7, 0.5, 0.5]) / np.sqrt(0.99)) > np.cos(np.radians(0.5))
    solid_angle = np.sin(polar[disc]).sum() * (2 * np.pi / width) ** 2
    return radiance + disc[..., None] * np.array([1, 0.92, 0.8]) * sun / solid_angle


def _glaze(glb: Glb) -> int:
    """Worn paint on metal, with three textures of 1024 by 1024."""
    points = np.moveaxis(np.mgrid[:1024, :1024], 0, -1) / 1024
    wear = (0.5 + 4 * shapes.waves(points, 12, 5)).clip(0, 1)[..., None]
    down, across = np.gradient(shapes.waves(points, 60, 6, 2))
    normals = np.stack([-4 * across, 4 * down, np.ones_like(down)], -1)
    return glb.material(
        (1, 1, 1),
        roughness=1,
        metal=1,
        baseColorTexture=glb.texture(wear * (0.9, 0.75, 0.45) + (1 - wear) * (0.15, 0.4, 0.55)),
        metallicRoughnessTexture=glb.texture(wear * (1, 0.3, 1) + (1 - wear) * (1, 0.55, 0)),
        normalTexture=glb.texture(0.5 + 0.5 * normals / np.linalg.norm(normals, axis=-1, keepdims=True)),
    )


def _panel(glb: Glb, height: float, half: float, emitter: int) -> list[int]:
    """The meshes of a ceiling lamp. It has a black back, since renderers differ on whether emitters shine both ways."""

    def square(y: float, half: float) -> shapes.Shape:
        return shapes.quad((-half, y, -half), (2 * half, 0, 0), (0, 0, 2 * half))

    back = glb.mesh(square(height - 0.005, half + 0.02), glb.material((0, 0, 0)))
    return [glb.mesh(square(height - 0.006, half), emitter), back]


def cornell(glb: Glb) -> None:
    white = glb.material((0.73, 0.73, 0.73))
    materials = [glb.material((0.65, 0.05, 0.05)), glb.material((0.12, 0.45, 0.15)), white, white, white]
    for side, material in zip(shapes.sides_of_box((-1, 0, -1), (1, 2, 1), inwards=True), materials, strict=False):
        glb.place(glb.mesh(side, material))
    glb.place(glb.mesh(shapes.box((-0.3, 0.001, -0.3), (0.3, 1.2, 0.3)), white), (-0.35, 0, -0.3), yaw=0.3)
    glb.place(glb.mesh(shapes.box((-0.3, 0.001, -0.3), (0.3, 0.6, 0.3)), white), (0.35, 0, 0.35), yaw=-0.3)
    for mesh in _panel(glb, 2, 0.25, glb.emitter((1, 0.8, 0.55), 15)):
        glb.place(mesh)
    glb.camera((0, 1, 3.2), (0, 1, 0), 0.8)


def vase(glb: Glb) -> None:
    glb.place(glb.mesh(shapes.ground(1.5), glb.material((0.5, 0.5, 0.5), 0.6)))
    glb.place(glb.mesh(shapes.vase(96), _glaze(glb)), name="Vase")
    glb.camera((0, 1.1, 2), (0, 0.5, 0), 0.65)


def lamps(glb: Glb) -> None:
    glb.place(glb.mesh(shapes.ground(6), glb.material((0.6, 0.55, 0.5), 0.5)))
    glb.place(glb.mesh(shapes.quad((-6, 0, -1.5), (12, 0, 0), (0, 4, 0)), glb.material((0.6, 0.6, 0.65))))
    glb.place(glb.mesh(shapes.vase(96), _glaze(glb)), (-0.9, 0, 0))
    glb.place(glb.mesh(shapes.knot(256), glb.material((0.7, 0.15, 0.1), 0.35)), (0.1, 0, 0.2), yaw=0.4)
    glb.place(glb.mesh(shapes.rock(128, 0.03), glb.material((0.45, 0.45, 0.4))), (1.1, 0.28, -0.2), 0.35)
    glb.lamp({"type": "point", "color": [1, 0.8, 0.6], "intensity": 6}, (-2, 1.8, 1.5), (0, 0, 0))
    cone = {"innerConeAngle": 0.3, "outerConeAngle": 0.5}
    glb.lamp({"type": "spot", "spot": cone, "color": [0.6, 0.8, 1], "intensity": 18}, (2, 2.5, 1.5), (0.3, 0.3, 0))
    glb.lamp({"type": "directional", "intensity": 0.6}, (1, 3, 3), (0, 0, 0))
    glb.camera((0, 1.2, 3.2), (0, 0.4, 0), 0.6)


def forest(glb: Glb) -> None:
    def land(u: Array, v: Array) -> Array:
        x, z = 120 * (u - 0.5), 120 * (v - 0.5)
        return np.stack([x, 3 * shapes.waves(np.stack([x, z], -1), 0.04, 7), z], -1)

    glb.place(glb.mesh(shapes.sheet(land, 256, 256), glb.material((0.25, 0.24, 0.13))))
    crown = glb.mesh(shapes.crown(2500), glb.material((0.12, 0.3, 0.07), 0.6))
    trunk = glb.mesh(shapes.box((-0.1, -0.5, -0.1), (0.1, 3.4, 0.1)), glb.material((0.2, 0.13, 0.08)))
    rock = glb.mesh(shapes.rock(48, 0.04), glb.material((0.4, 0.4, 0.38), 0.8))
    random = np.random.default_rng(8)
    for meshes, count, scales in [((crown, trunk), 500, (0.7, 1.4)), ((rock,), 400, (0.2, 0.9))]:
        for at in land(*random.random((2, count))):
            scale, yaw = random.uniform(*scales), random.uniform(0, 2 * np.pi)
            for mesh in meshes:
                glb.place(mesh, at, scale, yaw)
    glb.camera((0, 11, 52), (0, 1, 15), 0.7)


def gallery(glb: Glb) -> None:
    _, *walls = shapes.sides_of_box((-5, 0, -7), (5, 3.4, 7), inwards=True)
    # The wall towards the sun has three windows.
    strips = [(-7, 14, 0, 0.9), (-7, 14, 2.7, 0.7), *((z, 2, 0.9, 1.8) for z in (-7, -3, 1, 5))]
    walls += [shapes.quad((-5, y, z), (0, height, 0), (0, 0, width)) for z, width, y, height in strips]
    glb.place(glb.mesh(shapes.join(walls), glb.material((0.7, 0.68, 0.64))), name="Room")
    panel = _panel(glb, 3.4, 0.3, glb.emitter((1, 0.9, 0.75), 6))
    table = glb.mesh(shapes.box((-0.7, 0.001, -0.45), (0.7, 0.7, 0.45)), glb.material((0.35, 0.2, 0.1), 0.4))
    exhibits = [
        (glb.mesh(shapes.vase(128), _glaze(glb)), 0.35, 0.0),
        (glb.mesh(shapes.knot(384), glb.material((0.9, 0.9, 0.92), 0.25, 1)), 0.3, 0.0),
        (glb.mesh(shapes.rock(128, 0.03), glb.material((0.55, 0.25, 0.2), 0.7)), 0.12, 0.1),
    ]
    random = np.random.default_rng(9)
    for column, row in np.ndindex(4, 6):
        x, z = 2.4 * column - 3.6, 2.2 * row - 5.8
        for mesh in (*panel, table):
            glb.place(mesh, (x, 0, z))
        for across, along in np.ndindex(4, 2):
            mesh, scale, lift = exhibits[random.integers(3)]
            at = (x + 0.34 * across - 0.51, 0.701 + lift, z + 0.44 * along - 0.22)
            glb.place(mesh, at, scale, random.uniform(0, 2 * np.pi))
    glb.camera((4.6, 1.8, 6.7), (-1, 0.8, 0), 0.85)


def sculpt(glb: Glb) -> None:
    stone = glb.material((0.6, 0.6, 0.6))
    glb.place(glb.mesh(shapes.rock(448, 0.03), stone), name="High")
    glb.place(glb.mesh(shapes.rock(76, 0), glb.material((0.6, 0.6, 0.6))), name="Low")


def write_all(folder: Path) -> None:
    exr.write(folder / "sunny.exr", _sky(6))
    exr.write(folder / "overcast.exr", _sky(0))
    for build in (cornell, vase, lamps, forest, gallery, sculpt):
        glb = Glb()
        build(glb)
        glb.save(folder / f"{build.__name__}.glb")
