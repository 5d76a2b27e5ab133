"""The changes that a scene and a live renderer both take."""

from typing import Any, Unpack

from numpy.typing import ArrayLike

from kiln import _arrays
from kiln._options import LampOptions, MaterialOptions, SkyOptions


class Editable:
    """Objects and materials are given by index, or by a name that only one has. A transform is a 4x4 matrix."""

    def _apply(self, kind: str, options: dict[str, Any]) -> int:
        raise NotImplementedError

    def _edit(self, kind: str, **options: Any) -> int:
        return self._apply(kind, _arrays.native(options))

    def add_object(
        self,
        positions: ArrayLike,
        triangles: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        material: int | str | None = None,
        transform: ArrayLike | None = None,
        name: str = "",
    ) -> int:
        """Add a mesh and place it once. Return the object's index.

        Triangles are counter-clockwise from the front, and flat without normals. A UV's v points down the image.
        Colours are linear. Without a material, it is matt and light grey.
        """
        return self._edit(
            "object",
            positions=_arrays.floats("positions", positions),
            triangles=_arrays.indices("triangles", triangles),
            normals=None if normals is None else _arrays.floats("normals", normals),
            uvs=None if uvs is None else _arrays.floats("uvs", uvs),
            colors=None if colors is None else _arrays.unit_colors("colors", colors),
            material=material,
            transform=transform,
            name=name,
        )

    def add_instance(self, object: int | str, transform: ArrayLike, *, name: str = "") -> int:
        """Place an object's mesh once more. Return the new object's index."""
        return self._edit("copy", object=object, transform=transform, name=name)

    def set_transform(self, object: int | str, transform: ArrayLike) -> None:
        """Move an object."""
        self._edit("instance", object=object, transform=transform)

    def set_visible(self, object: int | str, visible: bool) -> None:
        """Hide an object from every ray, or show it again."""
        self._edit("instance", object=object, visible=visible)

    def set_vertices(
        self, object: int | str, positions: ArrayLike, normals: ArrayLike | None = None, *, primitive: int = 0
    ) -> None:
        """Deform an object's mesh, which its instances share. With no normals, its triangles are flat."""
        self._edit(
            "vertices",
            object=object,
            primitive=primitive,
            positions=_arrays.floats("positions", positions),
            normals=None if normals is None else _arrays.floats("normals", normals),
        )

    def add_material(self, **inputs: Unpack[MaterialOptions]) -> int:
        """Add a material, and return its index. It has glTF's defaults, but is no metal."""
        return self._edit("material", material=None, **inputs)

    def set_material(self, material: int | str, **inputs: Unpack[MaterialOptions]) -> None:
        """Change some of a material's inputs."""
        self._edit("material", material=material, **inputs)

    def add_light(self, **lamp: Unpack[LampOptions]) -> int:
        """Add a lamp, and return its index. Its intensity is the irradiance, at unit distance unless it is a sun."""
        return self._edit("light", light=None, **lamp)

    def set_light(self, light: int, **lamp: Unpack[LampOptions]) -> None:
        """Change a lamp. A position, a direction or a cone replaces all three."""
        self._edit("light", light=light, **lamp)

    def set_sky(self, **sky: Unpack[SkyOptions]) -> None:
        """Replace the sky, or set the strength or the rotation in degrees of one that is a map."""
        self._edit("sky", **sky)
