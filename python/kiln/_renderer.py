"""A render that stays on its device."""

from typing import Any, Unpack

from kiln import _arrays, _native
from kiln._edits import Editable
from kiln._jobs import Pictures
from kiln._options import CameraOptions, Progress, RendererOptions, Size
from kiln._scene import Scene, native_scene


class Renderer(Editable):
    """A copy of a scene on one device, and a film that gathers its samples.

    An edit costs what it changes, and empties the film; one that is refused changes nothing. The pictures are then
    bit for bit those of a fresh render under the same sky, which a new lamp does not turn black here. It serves one
    call at a time.
    """

    def __init__(self, scene: Scene, **options: Unpack[RendererOptions]) -> None:
        self._renderer = _native.Renderer(native_scene(scene), _arrays.native(options))

    def _apply(self, kind: str, options: dict[str, Any]) -> int:
        return self._renderer.edit(kind, options)

    def run(self, progress: Progress | None = None) -> Pictures:
        """Trace until every pixel has its samples. After an exception, another call goes on from there."""
        self._renderer.run(progress)
        return self.pictures()

    def frame(self, seconds: float = 0.016) -> bool:
        """Trace for about this long, up to a second. Return whether every pixel has its samples."""
        return self._renderer.frame(seconds)

    def pictures(self) -> Pictures:
        """Give each pass as it stands, denoised if that was asked for."""
        return Pictures(self._renderer.pictures())

    def configure(self, *, size: Size | None = None, samples: int | None = None) -> None:
        """Change the size, or the samples. With more of those, the film goes on from what it has."""
        self._renderer.configure({"size": size, "samples": samples})

    def set_camera(self, **camera: Unpack[CameraOptions]) -> None:
        """Look through a new camera."""
        self._renderer.set_camera(_arrays.native(camera))
