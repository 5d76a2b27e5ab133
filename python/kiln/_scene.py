"""Scenes from files and from arrays."""

import json
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kiln import _arrays, _native
from kiln._arrays import Path
from kiln._edits import Editable
from kiln._options import CameraOptions, ImportOptions


class Scene(Editable):
    """Objects, materials, lamps, cameras and a sky, in glTF's units and axes. A new one is empty.

    Until it is given a sky, that is white, or black if it has lamps. A job checks it, and sees no later change.
    """

    def __init__(self) -> None:
        self._scene = _native.Scene.built_in(False)

    @classmethod
    def _of(cls, scene: _native.Scene) -> Self:
        made = cls()
        made._scene = scene
        return made

    @classmethod
    def load(cls, path: Path, **options: Unpack[ImportOptions]) -> Self:
        """Read a glTF, GLB, OBJ, PLY, STL or FBX file. What is left out of it gives a `KilnWarning`."""
        return cls._of(_native.Scene.load(path, dict(options)))

    @classmethod
    def example(cls) -> Self:
        """Give the scene that the command calls builtin:example."""
        return cls._of(_native.Scene.built_in(True))

    @classmethod
    def from_arrays(
        cls,
        positions: ArrayLike,
        triangles: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        name: str = "",
    ) -> Self:
        """Make a scene of one object, as `add_object` does."""
        scene = cls()
        scene.add_object(positions, triangles, normals=normals, uvs=uvs, colors=colors, name=name)
        return scene

    def _apply(self, kind: str, options: dict[str, Any]) -> int:
        return self._scene.edit(kind, options)

    def add_camera(self, **camera: Unpack[CameraOptions]) -> int:
        """Add a camera that looks along its own -Z with +Y up, and return its index."""
        return self._scene.add_camera(_arrays.native(camera))

    def _described(self, key: str) -> Any:
        return json.loads(self._scene.describe())[key]

    @property
    def objects(self) -> list[str]:
        """The name of each object."""
        return list(self._described("objects"))

    @property
    def materials(self) -> list[str]:
        """The name of each material."""
        return list(self._described("materials"))

    @property
    def cameras(self) -> list[str]:
        """The name of each camera."""
        return list(self._described("cameras"))

    @property
    def triangle_count(self) -> int:
        """The triangles in the world, where a mesh counts once for each of its objects."""
        return int(self._described("triangles"))

    @property
    def bounds(self) -> NDArray[np.float64] | None:
        """The least and the greatest corner of its box, if it has a triangle."""
        corners = self._scene.bounds()
        return None if corners is None else np.array(corners)

    def __repr__(self) -> str:
        return f"<kiln.Scene: {len(self.objects)} objects, {self.triangle_count} triangles>"


def native_scene(scene: Scene) -> _native.Scene:
    """Give the native scene of an argument."""
    if not isinstance(scene, Scene):
        raise TypeError(f"a kiln.Scene is needed, not a {type(scene).__name__}; Scene.load reads a file")
    return scene._scene
