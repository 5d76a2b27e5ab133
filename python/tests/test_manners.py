"""Progress, signals, threads and errors."""

import os
import shutil
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import MODEL, square

import kiln
from kiln import _options

ENDLESS = {"size": 64, "samples": 1 << 24}


def test_progress_rises_to_the_total_on_the_callers_thread(device: str) -> None:
    seen = []
    kiln.render(
        square(), size=8, samples=4, device=device, progress=lambda *at: seen.append((*at, threading.get_ident()))
    )
    assert seen == sorted(seen)
    assert (seen[0][0], seen[-1]) == (0, (256, 256, threading.get_ident()))


def test_another_thread_runs_meanwhile_and_its_ctrl_c_cancels(device: str) -> None:
    """The job would take hours, and no callback gives Python a turn."""
    renderer = kiln.Renderer(kiln.Scene.example(), device=device, **ENDLESS)
    for job in [renderer.run, lambda: kiln.render(kiln.Scene.example(), device=device, **ENDLESS)]:
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            job()
    assert renderer.pictures()["combined"].any()


def test_a_callbacks_exception_cancels_and_leaves_a_checkpoint(tmp_path: Path) -> None:
    def stop(done: int, _: int) -> None:
        if done:
            raise LookupError("enough")

    checkpoint = tmp_path / "job.checkpoint"
    with pytest.raises(LookupError, match="enough"):
        kiln.render(square(), checkpoint=checkpoint, progress=stop, **ENDLESS)
    first = []
    with pytest.raises(LookupError):
        kiln.render(square(), checkpoint=checkpoint, progress=lambda *at: stop(first.append(at[0]) or 1, 0), **ENDLESS)
    assert first[0] > 0


def test_a_callback_may_change_the_scene_but_not_its_renderer() -> None:
    scene = square()
    wanted = kiln.render(scene, size=4, samples=2)["combined"]
    found = kiln.render(scene, size=4, samples=2, progress=lambda *_: scene.set_visible(0, False))["combined"]
    assert np.array_equal(found, wanted)
    renderer = kiln.Renderer(scene, size=4)
    with pytest.raises(kiln.SettingsError, match="in use"):
        renderer.run(lambda *_: renderer.set_visible(0, True))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_gets_an_error_and_does_not_hang() -> None:
    kiln.render(square(), size=1, samples=1)
    if (child := os.fork()) == 0:
        try:
            kiln.render(square(), size=1, samples=1)
        except kiln.DeviceError:
            os._exit(7)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: kiln.Scene.load("missing.glb"), kiln.InputError, "missing.glb"),
        (lambda: kiln.render(square(), camera="Top"), kiln.InputError, '"Top"'),
        (lambda: kiln.render(square(), samples=0), kiln.SettingsError, "samples must be from 1"),
        (lambda: kiln.render(square(), samples=-1), kiln.SettingsError, "samples"),
        (lambda: kiln.render(square(), samples="many"), TypeError, "samples"),
        (lambda: kiln.render(square(), passes="depht"), kiln.SettingsError, "depth"),
        (lambda: kiln.render(square(), device="cuda:99"), kiln.DeviceError, "CUDA|device"),
        (lambda: kiln.render(square(), memory_limit=1), kiln.OutOfMemoryError, "needs at least"),
        (lambda: kiln.render(square(), output="missing/a.png"), kiln.OutputError, "missing/a.png"),
        (lambda: kiln.render("scene.glb"), TypeError, "Scene.load"),
        (lambda: kiln.Scene.from_arrays(np.eye(3), [[0, 1, 3]]), kiln.InputError, "3"),
        (lambda: kiln.Scene.from_arrays(np.eye(3), [[0, 1, -1]]), kiln.SettingsError, "negative"),
        (lambda: kiln.Scene.from_arrays(np.eye(4), [[0, 1, 2]]), kiln.SettingsError, "positions"),
        (lambda: kiln.bake(square(), output="a.glb"), kiln.SettingsError, "loaded from a file"),
        (lambda: kiln.Shader({"version": 1, "output": "nothing"}), kiln.InputError, "nothing"),
        (lambda: kiln.RayQueries(square()).any_hits(np.ones((2, 3)), np.ones((3, 3))), kiln.SettingsError, "shape"),
    ],
)
def test_an_error_has_a_type_and_names_its_cause(call: Callable[[], object], kind: type, words: str) -> None:
    with pytest.raises(kind, match=words):
        call()


@pytest.mark.usefixtures("command")
def test_no_output_takes_the_place_of_an_input() -> None:
    shutil.copy(MODEL, "high.glb")
    kiln.render(square(), size=2, samples=1, output="sky.exr")
    before = [Path(name).read_bytes() for name in ("high.glb", "sky.exr")]
    for call in [
        lambda: kiln.render(square(), env="sky.exr", output="sky.exr"),
        lambda: kiln.render(square(), checkpoint="new.png", output="new.png"),
        lambda: kiln.bake(square(), passes="combined", env="sky.exr", output="./sky.exr"),
        lambda: kiln.bake(
            kiln.Scene.load(MODEL), high=kiln.Scene.load("high.glb"), cage_extrusion=1, output="high.glb"
        ),
    ]:
        with pytest.raises(kiln.SettingsError, match="both an input and an output"):
            call()
    assert before == [Path(name).read_bytes() for name in ("high.glb", "sky.exr")]
    moved = kiln.Scene.load(MODEL)
    moved.set_transform("Lid", np.diag([2, 2, 2, 1]))
    with pytest.raises(kiln.SettingsError, match="only its light changed"):
        kiln.bake(moved, output="moved.glb")


def test_a_warning_points_at_the_caller() -> None:
    with pytest.warns(kiln.KilnWarning, match="overlap") as warnings:
        scene = square()
        scene.add_instance(0, np.diag([1, 2, 1, 1]))
        kiln.bake(scene, passes="position", size=4)
    assert warnings[0].filename == __file__


ODD = [
    *(-1, 0, 1 << 70, 1e-45, float("nan"), float("inf"), True, "", "\0", b"x", object(), {}, (), (0, 0), (0, 0, 0)),
    *((float("nan"),) * 3, (1e38,) * 3, (1 << 31,) * 4, np.empty((0, 0, 3)), np.full((4, 4), np.nan), np.zeros((4, 4))),
]


def edited(edit: str, first: object, **keywords: Any) -> None:
    scene = square()
    scene.add_light(position=(0, 0, 1))
    getattr(scene, edit)(*([] if first is None else [first]), **keywords)
    kiln.render(scene, size=1, samples=1, device="cpu")


TINY = {"size": 2, "samples": 1, "device": "cpu"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("command")
@pytest.mark.parametrize(
    ("call", "options"),
    [
        (lambda **it: kiln.render(square(), **{**TINY, **it}), _options.RenderOptions),
        (lambda **it: kiln.bake(square(), **{**TINY, "passes": "ao", **it}), _options.BakeOptions),
        (lambda **it: kiln.lightmap(square(), **{**TINY, "size": 64, "density": 1, **it}), _options.LightmapOptions),
        (lambda **it: kiln.Scene.load(MODEL, **it), _options.ImportOptions),
        (lambda **it: edited("set_material", 0, **it), _options.MaterialOptions),
        (lambda **it: edited("set_light", 0, **it), _options.LampOptions),
        (
            lambda **it: edited("add_camera", None, **{"eye": (0, 0, 1), "look_at": (0, 0, 0), **it}),
            _options.CameraOptions,
        ),
        (lambda **it: edited("set_sky", None, **it), _options.SkyOptions),
    ],
)
def test_no_odd_value_causes_a_panic(call: Callable[..., object], options: type) -> None:
    """A panic would be a RuntimeError of another type, or no Exception at all."""
    refused = 0
    for name in sorted(options.__optional_keys__):
        for value in ODD:
            try:
                call(**{name: value})
            except (kiln.KilnError, TypeError, ValueError):
                refused += 1
    assert refused > len(ODD) * len(options.__optional_keys__) / 2
