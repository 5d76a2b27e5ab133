"""The functions give the command's bits, for the command's keywords and defaults."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import BINARY, LEVEL, MODEL, ROOT, Command, read_exr

import kiln
from kiln import _options

SMALL = {"size": (20, 12), "samples": 3}


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"seed": 5, "bounces": 1, "clamp": 0.5, "region": (2, 1, 9, 8), "env_color": (0.1, 0.2, 0.3)},
        {"sun": (30, 40), "sun_angle": 9, "env_strength": 0.5, "denoise": "filter", "noise": 0.5, "kernel": "split"},
        {"orbit": (-30, 40), "fov": 50, "f_stop": 0.1, "background": "none", "shadow_catcher": True},
        {"eye": (1, 2, 9), "look_at": (0, 1, 0), "aperture": 0.2, "focus": 3, "background": (1, 0, 0)},
    ],
)
def test_a_render_has_the_commands_pixels(command: Command, device: str, keywords: dict[str, Any]) -> None:
    stats = command("render", LEVEL, "-o", "wanted.exr", **SMALL, **keywords)
    pictures = kiln.render(kiln.Scene.load(LEVEL), device=device, **SMALL, **keywords)
    assert np.array_equal(pictures["combined"], read_exr("wanted.exr"))
    assert pictures.stats["digest"] == stats["digest"]
    assert pictures.stats["device"].startswith(device)


@pytest.mark.parametrize("job", ["render", "preview"])
def test_defaults_and_files_are_the_commands(command: Command, device: str, job: str) -> None:
    keywords = {"region": (400, 400, 3, 2), "passes": ("normal", "combined"), "tonemap": "agx", "exposure": 1}
    stats = command(job, MODEL, "-o", "wanted-{pass}.png", **keywords)
    pictures = getattr(kiln, job)(kiln.Scene.load(MODEL), device=device, output="found-{pass}.png", **keywords)
    assert (list(pictures), pictures.stats["digest"]) == (["normal", "combined"], stats["digest"])
    assert Path("found-combined.png").read_bytes() == Path("wanted-combined.png").read_bytes()


def test_a_sky_may_be_a_file_a_graph_or_an_array(command: Command) -> None:
    graph = ROOT / "examples/graphs/marble.json"
    command("eval", graph, "-o", "sky.exr", size=(16, 8))
    scene, keywords = kiln.Scene.example(), {**SMALL, "env_rotation": 70}
    wanted = command("render", "builtin:example", "-o", "a.exr", env="sky.exr", **keywords)["digest"]
    for sky in ["sky.exr", Path("sky.exr"), np.asfortranarray(read_exr("sky.exr"), np.float64)]:
        assert kiln.render(scene, env=sky, **keywords).stats["digest"] == wanted
    assert (
        kiln.render(scene, **SMALL).stats["digest"]
        == command("render", "builtin:example", "-o", "a.exr", **SMALL)["digest"]
    )


@pytest.mark.filterwarnings("ignore::kiln.KilnWarning")
@pytest.mark.parametrize(
    "keywords",
    [
        {"passes": ("ao", "normal", "diffuse"), "ao_distance": 0.3, "light": "direct", "green": "down", "uv": 1},
        {"passes": "id", "id": "object", "object": "Lid", "texels": "centre", "margin": 1},
        {"passes": "normal", "object": "Lid", "from_": "Room", "cage_extrusion": 0.1, "max_ray_distance": 9},
    ],
)
def test_a_bake_has_the_commands_digest(command: Command, device: str, keywords: dict[str, Any]) -> None:
    stats = command("bake", MODEL, "-o", "{pass}.exr", size=12, samples=2, report="report.json", **keywords)
    baked = kiln.bake(kiln.Scene.load(MODEL), size=12, samples=2, device=device, **keywords)
    assert baked.stats["digest"] == stats["digest"]
    assert baked.report == json.loads(Path("report.json").read_text())
    assert all(np.array_equal(picture, read_exr(f"{name}.exr")) for name, picture in baked.items())


@pytest.mark.filterwarnings("ignore::kiln.KilnWarning")
def test_a_prop_and_a_level_become_the_commands_glbs(command: Command, device: str) -> None:
    prop = {"unwrap": True, "cage_extrusion": "auto", "size": 64, "samples": 1}
    command("bake", MODEL, "-o", "wanted.glb", high=MODEL, **prop)
    kiln.bake(kiln.Scene.load(MODEL), high=kiln.Scene.load(MODEL), output="found.glb", device=device, **prop)
    assert Path("found.glb").read_bytes() == Path("wanted.glb").read_bytes()

    level = {"density": 1, "samples": 1, "bounces": 1, "sun": (70, 30), "light": "indirect", "probes": 4}
    command("lightmap", LEVEL, "-o", "wanted.glb", hdr="exr", **level)
    lit = kiln.lightmap(kiln.Scene.load(LEVEL), output="found.glb", device=device, **level)
    assert Path("found.glb").read_bytes() == Path("wanted.glb").read_bytes()
    assert np.array_equal(lit.pages[0][..., :3].astype(np.float16), read_exr("wanted.0.exr")[..., :3])
    assert (lit.manifest, len(lit.shadow_masks)) == (json.loads(Path("wanted.json").read_text()), 1)
    probes = json.loads(Path("wanted.probes.json").read_text())
    assert lit.probes is not None
    assert np.array_equal(lit.probes.harmonics.reshape(-1, 9, 3), np.float32(probes["harmonics"]))


@pytest.mark.usefixtures("command")
def test_sets_have_a_key_and_a_file_each() -> None:
    baked = kiln.bake(
        kiln.Scene.load(MODEL), passes=["albedo", "position"], sets="object", size=8, uv=1, output="{object}-{pass}.exr"
    )
    assert sorted(baked) == ["albedo.Lid", "albedo.Room", "position.Lid", "position.Room"]
    assert np.array_equal(baked["position.Lid"], read_exr("Lid-position.exr"))
    with pytest.raises(kiln.SettingsError, match="several pictures"):
        kiln.bake(kiln.Scene.load(MODEL), passes="albedo", sets="object", output="all.exr")


@pytest.mark.parametrize("method", ["filter", "neural"])
def test_denoising_gives_the_commands_pixels(command: Command, device: str, method: str) -> None:
    if method == "neural" and "KILN_WEIGHTS" not in os.environ:
        pytest.skip("KILN_WEIGHTS names no weights")
    noisy = kiln.render(kiln.Scene.example(), passes=["combined", "albedo", "normal"], output="{pass}.exr", **SMALL)
    command("denoise", "combined.exr", "-o", "clean.exr", albedo="albedo.exr", normal="normal.exr", denoise=method)
    clean = kiln.denoise(*noisy.values(), denoise=method, device=device)
    assert np.array_equal(clean, read_exr("clean.exr"))
    assert not np.array_equal(clean, noisy["combined"])


def test_a_graph_at_the_centres_of_pixels_is_the_commands_picture(command: Command, device: str) -> None:
    graph = ROOT / "examples/graphs/marble.json"
    command("eval", graph, "-o", "wanted.exr", size=(8, 4))
    uv = np.stack(np.meshgrid((np.arange(8) + 0.5) / 8, (np.arange(4) + 0.5) / 4), axis=-1)
    assert np.array_equal(kiln.evaluate(kiln.Shader.load(graph), uv=uv, device=device), read_exr("wanted.exr"))


def test_parity_finds_the_same_bits(device: str) -> None:
    parity = kiln.parity(kiln.Scene.load(MODEL), device=device, size=4, samples=1)
    assert parity
    assert {"render", "bake diffuse"} <= {run["job"] for run in parity.runs}


@pytest.mark.parametrize(
    ("job", "options"),
    [
        ("render", _options.RenderOptions),
        ("bake", _options.BakeOptions),
        ("lightmap", _options.LightmapOptions),
        ("parity", _options.ParityOptions),
        ("denoise", _options.DenoiseOptions),
    ],
)
def test_each_typed_keyword_is_taken_and_is_a_flag(job: str, options: type) -> None:
    names = options.__optional_keys__
    first = np.ones((2, 2, 3)) if job == "denoise" else kiln.Scene()
    needed = {"passes": "ao"} if job == "bake" else {}
    with pytest.raises(TypeError, match="unexpected keyword argument 'last'"):
        getattr(kiln, job)(first, **{**dict.fromkeys(names), **needed}, last=1)
    words = subprocess.run([BINARY, job, "--help"], capture_output=True, text=True, check=True).stdout.split()
    flags = {"--" + {"passes": "pass"}.get(name, name).strip("_").replace("_", "-") for name in names}
    assert flags - set(words) == ({"--exposure", "--tonemap"} if job == "bake" else set())
