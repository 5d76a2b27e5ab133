"""Scenes from arrays, edits, and graphs at given points."""

import numpy as np
import pytest
from conftest import square

import kiln
from kiln import _options

FRONT = {"eye": (0, 0, 2), "look_at": (0, 0, 0), "fov": 1, "size": 2, "samples": 4}


def moved(x: float, y: float, z: float) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def test_a_scene_of_arrays_has_the_light_of_its_closed_form(device: str) -> None:
    scene = square()
    assert np.allclose(kiln.render(scene, device=device, **FRONT)["combined"], [0.8, 0.8, 0.8, 1])
    scene.set_material(0, base_color=(0.5, 0.25, 1))
    scene.add_light(position=(0, 0, 2), intensity=(4 * np.pi,) * 3)
    assert np.allclose(kiln.render(scene, device=device, **FRONT)["combined"], [0.5, 0.25, 1, 1], rtol=1e-3)
    assert (scene.objects, scene.triangle_count) == (["Square"], 2)
    assert np.array_equal(scene.bounds, [[-1, -1, 0], [1, 1, 0]])


def test_a_texture_may_be_codes_or_floats() -> None:
    codes = np.array([[[255, 0, 188]]], np.uint8)
    for texture in [codes, codes.astype(np.uint16) * 257, codes / 255]:
        scene = square()
        scene.set_material(0, base_color=(1, 1, 1), base_color_texture=texture)
        assert np.allclose(kiln.bake(scene, passes="albedo", size=1)["albedo"], [1, 0, 0.5029, 1], atol=1e-4)


def test_a_normal_map_tilts_a_mesh_that_was_given_no_tangents() -> None:
    scene = square()
    scene.set_material(0, normal_texture=[[[0.8, 0.5, 0.9]]])
    assert np.allclose(kiln.render(scene, passes="normal", **FRONT)["normal"], [0.6, 0, 0.8, 1], atol=1e-3)
    scene.set_vertices(0, [[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
    with pytest.raises(kiln.InputError):
        scene.add_object(np.eye(3), [[0, 1, 9]], uvs=np.zeros((3, 2)), material=0)
    assert np.allclose(kiln.render(scene, passes="normal", **FRONT)["normal"], [-0.6, 0, 0.8, 1], atol=1e-3)


def test_a_texture_that_is_replaced_is_freed() -> None:
    renderer = kiln.Renderer(square(), memory_limit=2 << 20, device="cpu", **FRONT)
    for shade in range(20):
        renderer.set_material(0, base_color_texture=np.full((128, 128, 3), shade, np.uint8))
    assert np.allclose(renderer.run()["combined"][..., :3], 0.8 * ((19 / 255 + 0.055) / 1.055) ** 2.4, rtol=1e-3)


def test_a_lens_is_focused_on_what_it_looks_at() -> None:
    scene, view = square(), {"eye": (0, 0, 9), "look_at": (0, 0, 0), "fov": 20, "aperture": 0.5}
    wanted = kiln.render(scene, size=8, samples=4, **view)["combined"]
    assert np.array_equal(kiln.render(scene, size=8, samples=4, camera=scene.add_camera(**view))["combined"], wanted)


def test_a_result_is_kilns_own_memory_and_outlives_all_else() -> None:
    picture = kiln.render(square(), size=(5, 3), samples=1)["combined"]
    assert (picture.shape, picture.dtype, picture.flags.c_contiguous) == ((3, 5, 4), np.float32, True)
    owner = picture
    while isinstance(owner, np.ndarray):
        assert not owner.flags.owndata
        owner = owner.base
    picture *= 2
    assert picture[0, 0, 3] == 2


def test_edits_of_a_renderer_give_the_bits_of_a_fresh_render(device: str) -> None:
    scene, keywords = kiln.Scene.example(), {"size": (16, 9), "samples": 2, "device": device}
    renderer = kiln.Renderer(scene, **keywords)
    before = renderer.run()["combined"]
    triangle = np.array([[-2, 0, 1], [2, 0, 1], [0, 2, 1.0]])
    for target in [scene, renderer]:
        red = target.add_material(base_color=(1, 0, 0), roughness=0.3, name="Red")
        added = target.add_object(triangle, [[0, 1, 2]], material=red, name="Sail")
        target.add_instance("Sail", moved(1, 0, 0.5))
        target.set_vertices(added, triangle * 0.5)
        target.set_transform("Vase", moved(0, 0.5, 0))
        target.set_visible("Bowl", False)
        target.set_material("Red", metallic=1)
        target.set_light(target.add_light(position=(0, 3, 3), direction=(0, -1, -1)), intensity=(9, 9, 9))
        target.set_sky(env=np.random.default_rng(1).random((4, 8, 3)), env_rotation=30)
    after = renderer.run()["combined"]
    assert np.array_equal(after, kiln.render(scene, **keywords)["combined"])
    assert not np.array_equal(after, before)
    with pytest.raises(kiln.InputError, match="roughness"):
        renderer.set_material("Red", roughness=float("nan"))
    assert np.array_equal(renderer.pictures()["combined"], after)

    view = {"eye": (0, 1, 5), "look_at": (0, 1, 0), "fov": 40}
    renderer.set_camera(**view)
    renderer.configure(size=6, samples=3)
    while not renderer.frame(0.001):
        pass
    wanted = kiln.render(scene, camera=scene.add_camera(**view), size=6, samples=3)
    assert np.array_equal(renderer.pictures()["combined"], wanted["combined"])


@pytest.mark.parametrize(
    ("call", "options"),
    [
        (lambda **it: square().add_material(**it), _options.MaterialOptions),
        (lambda **it: square().add_light(**{**it, "position": (0, 0, 0)}), _options.LampOptions),
        (lambda **it: square().add_camera(**{**it, "transform": np.eye(4)}), _options.CameraOptions),
        (lambda **it: square().set_sky(**it), _options.SkyOptions),
        (lambda **it: kiln.Scene.load("none.glb", **it), _options.ImportOptions),
        (lambda **it: kiln.Renderer(square(), **it), _options.RendererOptions),
    ],
)
def test_each_typed_keyword_is_taken(call: type, options: type) -> None:
    with pytest.raises(TypeError, match="unexpected keyword argument 'last'"):
        call(**dict.fromkeys(options.__optional_keys__), last=1)


def test_a_graph_reads_the_points_that_it_is_given(device: str) -> None:
    points = np.arange(12.0).reshape(2, 2, 3)
    given = {"position": points, "normal": (0, 3, 0), "color": np.uint8([255, 0, 51]), "device": device}
    for name, wanted in [
        ("position", points),
        ("normal", [0, 1, 0]),
        ("color", [1, 0, 0.2]),
        ("direction", [0, -1, 0]),
    ]:
        values = kiln.evaluate(kiln.Shader({"version": 1, "output": f"@{name}"}), **given)
        assert values.shape == (2, 2, 4)
        assert np.allclose(values[..., :3], wanted)
    shader = kiln.Shader('{"version": 1, "output": "@uv"}')
    assert kiln.evaluate(shader, uv=np.empty((0, 2)), device=device).shape == (0, 4)
    scene = square()
    scene.set_material(0, shaders={"base-color": shader})
    assert np.allclose(
        kiln.bake(scene, passes="albedo", size=2, samples=256)["albedo"][1, 0], [0.25, 0.75, 0, 1], atol=0.01
    )
