//! Writes the model that `docs/baking.md` bakes: a barrel with a bung, as `barrel.glb` with few
//! triangles and UVs, and as `barrel_high.glb` with all its detail.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "it only makes a model")]

use std::f32::consts::{PI, TAU};

use scene::glam::{Quat, Vec2, Vec3, vec2, vec3};
use serde_json::{Value, json};

/// A closed shape around the y axis, from 0 to 1.
struct Drum {
    name: &'static str,
    /// Its translation, rotation and scale.
    place: (Vec3, Quat, f32),
    sides: u32,
    radius: fn(f32) -> f32,
    /// At a turn and a height, how far the side stands out, and whether it is iron.
    side: fn(f32, f32) -> (f32, bool),
    /// The same at a point of an end, whose rim is the unit circle.
    end: fn(Vec2) -> (f32, bool),
    /// The top left and the size in UV space of the bottom, the side and the top.
    islands: [[f32; 4]; 3],
}

/// 1 within `width` of zero, and 0 from `soft` farther on.
fn plateau(x: f32, width: f32, soft: f32) -> f32 {
    let t = (1.0 - (x.abs() - width) / soft).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The distance from the nearest multiple of `1 / count`.
fn from_line(x: f32, count: f32) -> f32 {
    (x * count - (x * count).round()).abs() / count
}

fn staves(turn: f32, y: f32) -> (f32, bool) {
    let from_hoop = ((y - 0.5).abs() - 0.4).abs().min(((y - 0.5).abs() - 0.2).abs());
    let hoop = plateau(from_hoop, 0.028, 0.01);
    let rivet = plateau(vec2(2.4 * from_line(turn, 12.0), from_hoop).length(), 0.004, 0.016);
    let grain = (170.0 * TAU * turn + 3.0 * (9.0 * y + 14.0 * TAU * turn).sin()).sin();
    let wood = 0.0004 * grain - 0.009 * plateau(from_line(turn, 18.0), 0.0, 0.005);
    let bevel = 0.012 * plateau(y.min(1.0 - y), 0.0, 0.02);
    (wood * (1.0 - hoop) + 0.008 * (hoop + rivet) - bevel, hoop > 0.05)
}

fn planks(at: Vec2) -> (f32, bool) {
    let gap = plateau(from_line(at.x + 0.2, 2.5), 0.0, 0.04);
    (-(0.02 + 0.008 * gap) * plateau(at.length(), 0.82, 0.06), false)
}

fn drums() -> [Drum; 2] {
    let barrel = Drum {
        name: "Barrel",
        place: (Vec3::ZERO, Quat::IDENTITY, 1.0),
        sides: 20,
        radius: |y| 0.33 + 0.07 * (PI * y).sin(),
        side: staves,
        end: planks,
        islands: [[0.42, 0.62, 0.36, 0.36], [0.02, 0.02, 0.96, 0.5], [0.02, 0.58, 0.38, 0.38]],
    };
    let bung = Drum {
        name: "Bung",
        place: (vec3(0.0, 0.5, 0.37), Quat::from_rotation_x(PI / 2.0), 0.09),
        sides: 10,
        radius: |y| 0.6 + 0.1 * y,
        side: |turn, y| (-0.05 * plateau(from_line(turn, 10.0), 0.0, 0.03) * y, true),
        end: |at| (-0.1 * plateau(at.y, 0.08, 0.08) * plateau(at.x, 0.6, 0.1), true),
        islands: [[0.84, 0.86, 0.12, 0.12], [0.6, 0.55, 0.38, 0.05], [0.84, 0.68, 0.12, 0.12]],
    };
    [barrel, bung]
}

#[derive(Default)]
struct Mesh {
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    /// Those of wood, and those of iron.
    triangles: [Vec<[u32; 3]>; 2],
}

impl Drum {
    /// A point of the bottom, the side or the top, each of which `t` runs along from 0 to 1.
    fn point(&self, piece: usize, turn: f32, t: f32, relief: f32) -> (Vec3, bool) {
        let (y, reach) = [(0.0, t), (t, 1.0), (1.0, 1.0 - t)][piece];
        let flat = Vec2::from((TAU * turn.fract()).sin_cos()) * reach;
        let (out, side) = (self.side)(turn, y);
        let (up, end) = (self.end)(flat);
        let out = relief * out * plateau(1.0 - reach, 0.0, 0.1);
        let flat = flat * ((self.radius)(y) + out);
        let up = relief * up * (piece as f32 - 1.0);
        (vec3(flat.x, y + up, flat.y), if piece == 1 { side } else { end })
    }

    fn mesh(&self, is_high: bool) -> Mesh {
        let (columns, rows) = match is_high {
            true => (self.sides * 32, [self.sides * 5, self.sides * 12, self.sides * 5]),
            false => (self.sides, [1, self.sides / 3, 1]),
        };
        let mut mesh = Mesh::default();
        let relief = f32::from(is_high);
        for (piece, rows) in rows.into_iter().enumerate() {
            for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |x| (row, x))) {
                let turn = column as f32 / columns as f32;
                let t = row as f32 / rows as f32;
                let near = |by: Vec2| self.point(piece, turn + by.x, t + by.y, relief).0;
                let [around, along] = Vec2::AXES.map(|by| near(by * 1e-3) - near(by * -1e-3));
                let axis = Vec3::Y * (piece as f32 - 1.0);
                let (position, is_iron) = self.point(piece, turn, t, relief);
                let at = mesh.positions.len() as u32;
                mesh.positions.push(position.into());
                mesh.normals.push(around.cross(along).normalize_or(axis).into());
                let uv = match piece {
                    1 => vec2(turn, 1.0 - t),
                    _ => {
                        0.5 + vec2(position.x, position.z * axis.y)
                            / (2.0 * (self.radius)(axis.y.max(0.0)))
                    }
                };
                let [left, top, width, height] = self.islands[piece];
                mesh.uvs.extend((!is_high).then_some([left + uv.x * width, top + uv.y * height]));
                if row < rows && column < columns {
                    let above = at + columns + 1;
                    let triangles = &mut mesh.triangles[usize::from(is_high && is_iron)];
                    triangles.extend(((piece, row) != (0, 0)).then_some([at, at + 1, above + 1]));
                    triangles.extend(((piece, row) != (2, rows - 1)).then_some([
                        at,
                        above + 1,
                        above,
                    ]));
                }
            }
        }
        mesh
    }
}

/// The binary data of a GLB, and its description.
#[derive(Default)]
struct Data {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Data {
    /// Stores indices or vectors, and gives the number of their accessor.
    fn store<T: bytemuck::Pod>(&mut self, values: &[T], kind: &str) -> usize {
        let index = self.views.len();
        let start = self.bytes.len();
        let length = size_of_val(values);
        let (component, target) = if kind == "SCALAR" { (5125, 34963) } else { (5126, 34962) };
        self.bytes.extend(bytemuck::cast_slice::<T, u8>(values));
        self.views.push(
            json!({"buffer": 0, "byteOffset": start, "byteLength": length, "target": target}),
        );
        self.accessors.push(
            json!({"bufferView": index, "componentType": component, "type": kind, "count": values.len()}),
        );
        index
    }

    fn mesh(&mut self, mesh: &Mesh) -> Value {
        let positions = self.store(&mesh.positions, "VEC3");
        let points = || mesh.positions.iter().copied().map(Vec3::from);
        self.accessors[positions]["min"] = json!(points().fold(Vec3::MAX, Vec3::min).to_array());
        self.accessors[positions]["max"] = json!(points().fold(Vec3::MIN, Vec3::max).to_array());
        let mut attributes =
            json!({"POSITION": positions, "NORMAL": self.store(&mesh.normals, "VEC3")});
        if !mesh.uvs.is_empty() {
            attributes["TEXCOORD_0"] = self.store(&mesh.uvs, "VEC2").into();
        }
        let used = mesh.triangles.iter().enumerate().filter(|(_, triangles)| !triangles.is_empty());
        let primitives = used.map(|(material, triangles)| {
            let indices = self.store(triangles.as_flattened(), "SCALAR");
            json!({"attributes": attributes, "indices": indices, "material": material})
        });
        json!({"primitives": primitives.collect::<Value>()})
    }
}

fn glb(is_high: bool) -> Vec<u8> {
    let mut data = Data::default();
    let mut meshes = Vec::new();
    let mut nodes = Vec::new();
    for drum in drums() {
        let name = format!("{}_{}", drum.name, if is_high { "high" } else { "low" });
        let (translation, rotation, scale) = drum.place;
        nodes.push(json!({
            "name": name, "mesh": meshes.len(), "translation": translation.to_array(),
            "rotation": rotation.to_array(), "scale": Vec3::splat(scale).to_array(),
        }));
        meshes.push(data.mesh(&drum.mesh(is_high)));
    }
    let facing = |yaw, pitch| Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch);
    let view = facing(0.5, -0.4);
    let sun = facing(-0.5, -0.7);
    let eye = Vec3::Y * 0.49 + view * Vec3::Z * 3.4;
    nodes.push(json!({"camera": 0, "translation": eye.to_array(), "rotation": view.to_array()}));
    nodes.push(
        json!({"extensions": {"KHR_lights_punctual": {"light": 0}}, "rotation": sun.to_array()}),
    );
    let material = |name: &str, color: [f32; 4], metallic: f32, roughness: f32| {
        let pbr = json!({"baseColorFactor": color, "metallicFactor": metallic, "roughnessFactor": roughness});
        json!({"name": name, "pbrMetallicRoughness": pbr})
    };
    let mut text = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": 3}]}},
        "scenes": [{"nodes": Vec::from_iter(0..nodes.len())}],
        "nodes": nodes,
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.4, "znear": 0.1}}],
        "meshes": meshes,
        "materials": [material("Wood", [0.42, 0.22, 0.1, 1.0], 0.0, 0.55), material("Iron", [0.4, 0.4, 0.42, 1.0], 1.0, 0.45)],
        "accessors": data.accessors,
        "bufferViews": data.views,
        "buffers": [{"byteLength": data.bytes.len()}],
    })
    .to_string()
    .into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let header =
        [*b"glTF", word(2), word(28 + text.len() + data.bytes.len()), word(text.len()), *b"JSON"];
    [header.as_flattened(), &text, &word(data.bytes.len()), b"BIN\0", &data.bytes].concat()
}

fn main() -> std::io::Result<()> {
    std::fs::write("barrel.glb", glb(false))?;
    std::fs::write("barrel_high.glb", glb(true))
}
