//! A glTF file under construction.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytemuck::Pod;
use image::{ExtendedColorType, ImageEncoder};
use scene::{Error, ImportOptions, Primitive, Scene};
use serde_json::{Value, json};

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;

#[derive(Clone, Debug)]
pub struct Gltf {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl Gltf {
    /// One node with one primitive, whose positions are accessor 0 in buffer view 0.
    pub fn new(positions: &[[f32; 3]]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {}}]}],
        });
        let mut file = Self { json, binary: Vec::new() };
        file.attribute("POSITION", positions);
        file
    }

    pub fn triangle() -> Self {
        Self::new(&TRIANGLE)
    }

    /// A triangle whose base colour is the given image, in buffer view 2.
    pub fn textured(image: &[u8]) -> Self {
        let mut file = Self::triangle();
        file.attribute("TEXCOORD_0", &[[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]]);
        file.json["images"] = json!([{"bufferView": file.view(image)}]);
        file.json["textures"] = json!([{"source": 0}]);
        file.material(json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
        file
    }

    pub fn material(&mut self, material: Value) {
        self.json["materials"] = json!([material]);
        self.primitive()["material"] = json!(0);
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn push(&mut self, list: &str, entry: Value) -> usize {
        let mut entries = self.json[list].as_array().cloned().unwrap_or_default();
        let index = entries.len();
        entries.push(entry);
        self.json[list] = entries.into();
        index
    }

    pub fn view<T: Pod>(&mut self, data: &[T]) -> usize {
        let offset = self.binary.len();
        let length = size_of_val(data);
        self.binary.extend(bytemuck::cast_slice::<T, u8>(data));
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.binary.len()}]);
        self.push("bufferViews", json!({"buffer": 0, "byteOffset": offset, "byteLength": length}))
    }

    pub fn accessor<T: Pod, const N: usize>(&mut self, component: u32, data: &[[T; N]]) -> usize {
        let kind = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let view = self.view(data.as_flattened());
        let count = data.len();
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "count": count, "type": kind}),
        )
    }

    pub fn floats<const N: usize>(&mut self, data: &[[f32; N]]) -> usize {
        self.accessor(F32, data)
    }

    pub fn attribute<const N: usize>(&mut self, name: &str, data: &[[f32; N]]) {
        self.primitive()["attributes"][name] = json!(self.floats(data));
    }

    pub fn indices(&mut self, indices: &[u16]) {
        self.primitive()["indices"] = json!(self.accessor(U16, indices.as_chunks::<1>().0));
    }

    /// A copy with one value replaced or added, by JSON pointer.
    pub fn with(&self, pointer: &str, value: Value) -> Self {
        let mut copy = self.clone();
        let slot = pointer.split('/').skip(1).fold(&mut copy.json, |json, key| {
            match key.parse::<usize>() {
                Ok(index) => &mut json[index],
                Err(_) => &mut json[key],
            }
        });
        *slot = value;
        copy
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |n: usize| (n as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.binary.len())];
        let json = [word(text.len()), *b"JSON"];
        let binary = [word(self.binary.len()), *b"BIN\0"];
        [header.as_flattened(), json.as_flattened(), &text, binary.as_flattened(), &self.binary]
            .concat()
    }

    /// JSON text whose buffer is at `uri`.
    pub fn text(&self, uri: &str) -> String {
        self.with("/buffers/0/uri", json!(uri)).json.to_string()
    }

    pub fn scene(&self) -> Scene {
        load(&self.glb()).unwrap()
    }

    pub fn load_with(&self, choose: impl FnOnce(&mut ImportOptions)) -> Result<Scene, Error> {
        let mut options = ImportOptions::default();
        choose(&mut options);
        with_file("model.glb", &self.glb(), |path| Scene::load_with(path, &options))
    }

    pub fn first_primitive(&self) -> Primitive {
        self.scene().meshes.remove(0).primitives.remove(0)
    }

    pub fn refusal(&self) -> String {
        refusal(&self.glb())
    }
}

pub fn with_file<T>(name: &str, bytes: &[u8], read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    read(&path)
}

pub fn load(bytes: &[u8]) -> Result<Scene, Error> {
    with_file("model.glb", bytes, |path| Scene::load(path))
}

/// The message of a refusal, after the name of the file.
pub fn refusal(bytes: &[u8]) -> String {
    load(bytes).map(drop).unwrap_err().to_string().split_once("model.glb: ").unwrap().1.into()
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// A PNG of one row.
pub fn png(width: u32, color: ExtendedColorType, samples: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    image::codecs::png::PngEncoder::new(&mut bytes).write_image(samples, width, 1, color).unwrap();
    bytes
}

pub fn white_png() -> Vec<u8> {
    png(1, ExtendedColorType::L8, &[255])
}

/// A lossless WebP of one row.
pub fn webp(texels: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    image::codecs::webp::WebPEncoder::new_lossless(&mut bytes)
        .write_image(texels.as_flattened(), texels.len() as u32, 1, ExtendedColorType::Rgba8)
        .unwrap();
    bytes
}

/// 16×8 texels: a block of (200, 40, 90) and one of (20, 180, 240).
pub fn jpeg() -> Vec<u8> {
    let lines = [
        "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB",
        "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQH/2wBDAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB",
        "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQH/wAARCAAIABADAREAAhEBAxEB/8QAFAABAAAAAAAAAAAAAAAAAAAA",
        "Cf/EABQQAQAAAAAAAAAAAAAAAAAAAAD/xAAXAQADAQAAAAAAAAAAAAAAAAAFCQoL/8QAFBEBAAAAAAAAAAAAAAAA",
        "AAAAAP/aAAwDAQACEQMRAD8AO8PUwFoPYZe7/9k=",
    ];
    BASE64_STANDARD.decode(lines.concat()).unwrap()
}

#[track_caller]
pub fn assert_close<T: Into<f64> + Copy + std::fmt::Debug>(found: &[T], expected: &[T]) {
    let close = found.iter().zip(expected).all(|(&a, &b)| (a.into() - b.into()).abs() < 1e-4);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}
