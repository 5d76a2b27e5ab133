"""The examples of docs/python.md, run in order."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import LEVEL, MODEL, ROOT, need_gpu

import kiln

BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)


@pytest.mark.filterwarnings("ignore::kiln.KilnWarning")
@pytest.mark.parametrize("has_torch", [False, True])
def test_the_examples_run(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, has_torch: bool) -> None:
    if has_torch:
        need_gpu()
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    shutil.copy(MODEL, "room.glb")
    shutil.copy(LEVEL, "level.gltf")
    names: dict[str, object] = {"kiln": kiln}
    blocks = [block for block in BLOCKS if ("import torch" in block) == has_torch]
    assert blocks
    for block in blocks:
        # Only the sizes differ from the page's.
        small = re.sub(r"size=\(\d+, \d+\)", "size=(16, 9)", re.sub(r"(samples|density)=\d+", r"\1=1", block))
        exec(re.sub(r"size=\d+", "size=64", small), names)
    assert has_torch or Path("lit.glb").exists()
