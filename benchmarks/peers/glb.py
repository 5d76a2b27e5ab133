"""Writes shapes, materials, lamps and a camera as a GLB."""

import io
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from shapes import Array, Shape

Json = dict[str, Any]


def looking(eye: ArrayLike, target: ArrayLike) -> Json:
    """A node at `eye` whose -Z points to `target`."""
    x, y, z = np.subtract(target, eye)
    yaw, pitch = np.arctan2(-x, -z) / 2, np.arctan2(y, np.hypot(x, z)) / 2
    (sy, sp), (cy, cp) = np.sin([yaw, pitch]), np.cos([yaw, pitch])
    return {"translation": np.asarray(eye, float).tolist(), "rotation": [cy * sp, sy * cp, -sy * sp, cy * cp]}


class Glb:
    def __init__(self) -> None:
        self.json: Json = {"asset": {"version": "2.0"}}
        self.binary = bytearray()
        self.lamps: list[Json] = []

    def _add(self, key: str, item: Json) -> int:
        self.json.setdefault(key, []).append(item)
        return len(self.json[key]) - 1

    def _view(self, data: bytes) -> int:
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data + bytes(-len(data) % 4)
        return self._add("bufferViews", view)

    def _accessor(self, values: Array) -> int:
        is_float = values.dtype.kind == "f"
        values = values.astype("<f4") if is_float else values.astype("<u4").reshape(-1, 1)
        kind = {"componentType": 5126, "type": f"VEC{values.shape[1]}"}
        accessor = kind if is_float else {"componentType": 5125, "type": "SCALAR"}
        bounds = {"count": len(values), "min": values.min(0).tolist(), "max": values.max(0).tolist()}
        return self._add("accessors", {"bufferView": self._view(values.tobytes()), **accessor, **bounds})

    def texture(self, texels: Array) -> Json:
        """RGB from 0 to 1, as it is to be stored."""
        file = io.BytesIO()
        Image.fromarray(np.round(255 * texels.clip(0, 1)).astype(np.uint8)).save(file, "PNG", compress_level=1)
        image = self._add("images", {"bufferView": self._view(file.getvalue()), "mimeType": "image/png"})
        return {"index": self._add("textures", {"source": image})}

    def material(self, color: ArrayLike, roughness: float | None = None, metal: float = 0, **textures: Json) -> int:
        """It is Lambertian if it has no roughness."""
        factors = {"baseColorFactor": [*np.asarray(color, float), 1], "metallicFactor": metal}
        material: Json = {"doubleSided": True}
        if "normalTexture" in textures:
            material["normalTexture"] = textures.pop("normalTexture")
        if roughness is None:
            material["extensions"] = {"KHR_materials_specular": {"specularFactor": 0}}
        material["pbrMetallicRoughness"] = factors | textures | {"roughnessFactor": roughness or 1}
        return self._add("materials", material)

    def emitter(self, color: ArrayLike, strength: float) -> int:
        index = self.material((0, 0, 0))
        material = self.json["materials"][index]
        material["emissiveFactor"] = np.asarray(color, float).tolist()
        material["extensions"]["KHR_materials_emissive_strength"] = {"emissiveStrength": strength}
        return index

    def mesh(self, shape: Shape, material: int) -> int:
        values = {"POSITION": shape.positions, "NORMAL": shape.normals, "TEXCOORD_0": shape.uvs}
        attributes = {name: self._accessor(it) for name, it in values.items()}
        primitive = {"attributes": attributes, "indices": self._accessor(shape.faces), "material": material}
        return self._add("meshes", {"primitives": [primitive]})

    def place(self, mesh: int, at: ArrayLike = (0, 0, 0), scale: float = 1, yaw: float = 0, name: str = "") -> None:
        pose = {"translation": np.asarray(at, float).tolist(), "scale": [scale] * 3}
        self._add("nodes", {"name": name, "mesh": mesh, "rotation": [0, np.sin(yaw / 2), 0, np.cos(yaw / 2)], **pose})

    def lamp(self, lamp: Json, at: ArrayLike, target: ArrayLike) -> None:
        link = {"KHR_lights_punctual": {"light": len(self.lamps)}}
        self._add("nodes", {"extensions": link, **looking(at, target)})
        self.lamps.append(lamp)

    def camera(self, eye: ArrayLike, target: ArrayLike, yfov: float) -> None:
        lens = {"yfov": yfov, "znear": 0.01, "zfar": 1000}
        camera = self._add("cameras", {"type": "perspective", "perspective": lens})
        self._add("nodes", {"camera": camera, **looking(eye, target)})

    def save(self, path: Path) -> None:
        document = self.json | {
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self.json["nodes"])))}],
            "buffers": [{"byteLength": len(self.binary)}],
            "extensionsUsed": ["KHR_lights_punctual", "KHR_materials_emissive_strength", "KHR_materials_specular"],
        }
        if self.lamps:
            document["extensions"] = {"KHR_lights_punctual": {"lights": self.lamps}}
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(self.binary), len(text), b"JSON")
        path.write_bytes(head + text + struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary)
