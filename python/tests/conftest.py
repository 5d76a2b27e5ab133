"""What the tests share. KILN_BINARY names the command, which is their oracle."""

import json
import os
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
import pytest

import kiln

ROOT = Path(os.environ.get("KILN_CHECKOUT", Path(__file__).parents[2]))
BINARY = Path(os.environ.get("KILN_BINARY", ROOT / "target/debug/kiln")).absolute()
LEVEL = ROOT / "examples/lightmap/level.gltf"
MODEL = ROOT / ".ci/model.glb"

Command = Callable[..., dict[str, Any]]

# A process that a script starts in the background ignores Ctrl-C, and some tests would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def need_gpu() -> None:
    if len(kiln.devices()) < 2:
        assert os.environ.get("KILN_REQUIRE_GPU") != "1", "there is no GPU"
        pytest.skip("there is no GPU")


@pytest.fixture(params=["cpu", "cuda"])
def device(request: pytest.FixtureRequest) -> str:
    if request.param == "cuda":
        need_gpu()
    return request.param


@pytest.fixture
def command(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Command:
    """Run the command on the CPU in the test's folder, with keywords as flags, and give its statistics."""
    monkeypatch.chdir(tmp_path)

    def run(*words: object, **keywords: object) -> dict[str, Any]:
        flags = []
        for name, value in keywords.items():
            flag = "--" + {"passes": "pass", "from_": "from"}.get(name, name).replace("_", "-")
            joined = ("x" if name == "size" else ",").join(map(str, value)) if isinstance(value, tuple) else value
            flags.append(flag if value is True else f"{flag}={joined}")
        subprocess.run([BINARY, *map(str, words), *flags, "--device=cpu", "--stats=stats.json", "-q"], check=True)
        return json.loads(Path("stats.json").read_text())

    return run


def read_exr(path: str) -> np.ndarray:
    return OpenEXR.File(path).channels()["RGBA"].pixels


def square() -> kiln.Scene:
    """Give the square from -1 to 1 that faces +Z."""
    corners = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
    return kiln.Scene.from_arrays(corners, [[0, 1, 2], [0, 2, 3]], uvs=[[0, 1], [1, 1], [1, 0], [0, 0]], name="Square")
