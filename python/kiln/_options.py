"""The keywords of each function. `kiln COMMAND --help` describes them, and None stands for a default."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from kiln._arrays import Path

if TYPE_CHECKING:
    from kiln._shader import Shader

Vector: TypeAlias = Sequence[float] | ArrayLike
Size: TypeAlias = int | Sequence[int]
Names: TypeAlias = str | Sequence[str]
Progress: TypeAlias = Callable[[int, int], object]


class ImportOptions(TypedDict, total=False):
    """How a file is read."""

    allow_outside_files: bool
    scene_index: int | None
    variant: str | None
    time: float | None
    animation: str | None


class DeviceOptions(TypedDict, total=False):
    """Where work runs. Memory is in bytes."""

    device: str
    threads: int | None
    memory_limit: int | None


class SkyOptions(TypedDict, total=False):
    """The sky: a file, a graph or an equirectangular array, or else a colour."""

    env: "Path | Shader | ArrayLike | None"
    env_color: Vector | None
    env_strength: float
    env_rotation: float


class LightOptions(SkyOptions, total=False):
    """The light that a job gives its scene, which is itself left as it is."""

    sun: Vector | None
    sun_angle: float | None
    lamp_radius: float
    light_scale: float
    shadows_through_glass: bool


class TracingOptions(LightOptions, DeviceOptions, total=False):
    """How paths are traced, and their noise is removed."""

    samples: int | None
    bounces: int
    seed: int
    noise: float | None
    clamp: float | None
    denoise: Literal["none", "filter", "neural", "neural-small"]
    weights: Path | None
    kernel: Literal["auto", "split", "mega"]


class JobOptions(TypedDict, total=False):
    """What bounds a job. `progress` gets the samples that are done, and their total."""

    host_memory: int | None
    checkpoint: Path | None
    checkpoint_interval: float | None
    time_limit: float | None
    progress: Progress | None


class OutputOptions(TypedDict, total=False):
    """A file that the result goes to as well. `{pass}`, `{udim}`, `{material}` and `{object}` are filled in."""

    output: Path | None
    exposure: float
    tonemap: Literal["neutral", "agx", "none"]
    png_bits: Literal[8, 16]
    half: bool
    quality: int | None


class ShotOptions(TracingOptions, total=False):
    """A picture through a camera. `shadow_catcher` is True for a ground, or names objects."""

    size: Size
    region: Sequence[int] | None
    passes: Names
    camera: str | int | None
    background: Literal["none", "sky"] | Vector
    shadow_catcher: bool | Names
    orbit: Vector | None
    distance: float | None
    eye: Vector | None
    look_at: Vector | None
    fov: float | None
    aperture: float | None
    f_stop: float | None
    focus: float | None


class RenderOptions(ShotOptions, JobOptions, OutputOptions, total=False):
    """Those of `kiln render` and `kiln preview`."""


class RendererOptions(ShotOptions, total=False):
    """With `dynamic`, moving an object builds only the top of the BVH. Rays are slower, and the last bits differ."""

    dynamic: bool


class BakeOptions(TracingOptions, JobOptions, OutputOptions, total=False):
    """Those of `kiln bake`. `from_` is its `--from`."""

    passes: Names
    object: Names
    size: Size
    uv: int
    unwrap: bool
    margin: int
    sets: Literal["material", "object"] | None
    udim: bool
    vertex_colors: bool
    texels: Literal["area", "centre"]
    normal_space: Literal["tangent", "object"]
    green: Literal["up", "down"]
    light: Literal["both", "direct", "indirect", "no-direct-lamps"]
    id: Literal["material", "object", "vertex-color"]
    ao_distance: float | None
    thickness_distance: float | None
    curvature_radius: float | None
    height_distance: float | None
    from_: Names
    match_names: bool
    cage: Names
    cage_extrusion: float | Literal["auto"]
    average_normals: bool
    max_ray_distance: float


class LightmapOptions(TracingOptions, JobOptions, total=False):
    """Those of `kiln lightmap`."""

    output: Path | None
    density: float | None
    size: Size | None
    padding: int
    anew: bool
    object: Names
    light: Literal["both", "direct", "indirect"]
    directional: bool
    probes: float | None


class DenoiseOptions(DeviceOptions, total=False):
    """Those of `kiln denoise`."""

    denoise: Literal["filter", "neural", "neural-small"]
    lightmap: bool
    weights: Path | None


class ParityOptions(LightOptions, total=False):
    """Those of `kiln parity`."""

    device: str
    size: Size
    samples: int
    bounces: int
    seed: int


class MaterialOptions(TypedDict, total=False):
    """glTF's inputs. `solid` gives glass a volume, which refracts.

    A texture has rows, columns and three or four channels, as a PNG would store them: uint8, uint16, or floats from
    0 to 1. `shaders` maps an input's name, such as "base-color", to the graph that drives it.
    """

    name: str
    base_color: Vector
    metallic: float
    roughness: float
    emission: Vector
    specular: float
    ior: float
    transmission: float
    solid: bool
    clearcoat: float
    clearcoat_roughness: float
    sheen_color: Vector
    sheen_roughness: float
    alpha_mode: Literal["opaque", "mask", "blend"]
    double_sided: bool
    unlit: bool
    base_color_texture: ArrayLike
    metallic_roughness_texture: ArrayLike
    normal_texture: ArrayLike
    emission_texture: ArrayLike
    shaders: "Mapping[str, Shader]"


class LampOptions(TypedDict, total=False):
    """A position makes a point light, a direction a sun, and both a spot with an inner and outer `cone` in degrees."""

    position: Vector
    direction: Vector
    cone: Vector
    intensity: Vector
    radius: float


class CameraOptions(TypedDict, total=False):
    """A pose, as `eye` and `look_at` or as a 4x4 `transform` to the world, and `fov` in degrees from top to bottom."""

    eye: Vector
    look_at: Vector
    transform: ArrayLike
    fov: float
    aperture: float
    focus: float
    name: str
