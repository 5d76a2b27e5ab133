//! What the properties of a PLY's vertices and faces mean.

use ply_rs_bw::ply::{ElementDef, PropertyType, ScalarType};

use super::records::Records;
use crate::convert::mesh::Polygons;
use crate::error::{Result, ensure, quoted};
use crate::gltf::warnings::Warnings;
use crate::memory::push;

/// Where each attribute starts among a record's numbers.
const POSITION: usize = 0;
const NORMAL: usize = 3;
const UV: usize = 6;
const COLOR: usize = 8;

/// The names that tools give those numbers.
const NAMES: [&[&str]; 12] = [
    &["x"],
    &["y"],
    &["z"],
    &["nx", "normal_x"],
    &["ny", "normal_y"],
    &["nz", "normal_z"],
    &["s", "u", "texture_u", "texture_s"],
    &["t", "v", "texture_v", "texture_t"],
    &["red", "r", "diffuse_red"],
    &["green", "g", "diffuse_green"],
    &["blue", "b", "diffuse_blue"],
    &["alpha", "a", "diffuse_alpha"],
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Vertex,
    Face,
    /// Strips of triangles, with −1 between two.
    Strips,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// An index into [`NAMES`].
    Number(usize),
    Corners,
    CornerUvs,
    Unused,
}

pub(super) struct Element<'a> {
    pub kind: Kind,
    pub properties: Vec<&'a PropertyType>,
    roles: Vec<Role>,
    has_normals: bool,
    pub has_uvs: bool,
    pub has_colors: bool,
}

impl<'a> Element<'a> {
    pub fn new(header: &'a ElementDef, warnings: &Warnings) -> Result<Self> {
        let kind = match header.name.as_str() {
            "vertex" => Kind::Vertex,
            "face" => Kind::Face,
            "tristrips" => Kind::Strips,
            _ => Kind::Other,
        };
        let mut roles = Vec::new();
        for (name, property) in &header.properties {
            let number = NAMES.iter().position(|names| names.contains(&name.as_str()));
            let is_list = matches!(property.data_type, PropertyType::List(..));
            let role = match (kind, is_list, number, name.as_str()) {
                (Kind::Vertex, false, Some(number), _) => Role::Number(number),
                (Kind::Face, false, Some(number @ COLOR..), _) => Role::Number(number),
                (Kind::Face | Kind::Strips, true, _, "vertex_indices" | "vertex_index") => {
                    Role::Corners
                }
                (Kind::Face, true, _, "texcoord") => Role::CornerUvs,
                _ => Role::Unused,
            };
            let role = if roles.contains(&role) { Role::Unused } else { role };
            if role == Role::Unused {
                let name = if kind == Kind::Other { &header.name } else { name };
                warnings.add("other elements and properties are ignored", quoted(name));
            }
            roles.push(role);
        }
        let has = |first, count| (first..first + count).all(|it| roles.contains(&Role::Number(it)));
        match kind {
            Kind::Vertex => ensure!(has(POSITION, 3), "it lacks x, y or z"),
            Kind::Face | Kind::Strips => {
                ensure!(roles.contains(&Role::Corners), "it has no list vertex_indices")
            }
            Kind::Other => {}
        }
        Ok(Self {
            kind,
            properties: header.properties.values().map(|it| &it.data_type).collect(),
            has_normals: has(NORMAL, 3),
            has_uvs: has(UV, 2) || roles.contains(&Role::CornerUvs),
            has_colors: has(COLOR, 3),
            roles,
        })
    }

    /// Appends one record. The UVs and colours of a face are appended for each of its corners.
    pub fn read(
        &self,
        records: &mut impl Records,
        vertices: usize,
        to: &mut Polygons,
    ) -> Result<()> {
        let mut numbers = [1.0; NAMES.len()];
        let (first_corner, first_uv) = (to.corners.len(), to.uvs[0].values.len());
        for (property, &role) in self.properties.iter().zip(&self.roles) {
            match (property, role) {
                (PropertyType::Scalar(kind), Role::Number(number)) => {
                    let value = records.value(kind)?;
                    numbers[number] = if number < COLOR { value } else { value / full_scale(kind) };
                }
                (PropertyType::Scalar(kind), _) => _ = records.value(kind)?,
                (PropertyType::List(length, kind), _) => {
                    let length = records.length(length)?;
                    match role {
                        Role::Corners => self.read_corners(records, length, kind, vertices, to)?,
                        Role::CornerUvs if self.has_uvs => {
                            ensure!(length % 2 == 0, "texcoord has an odd count of numbers");
                            for _ in 0..length / 2 {
                                let uv = [records.value(kind)? as f32, records.value(kind)? as f32];
                                push(&mut to.uvs[0].values, uv)?;
                            }
                        }
                        _ => (0..length).try_for_each(|_| records.value(kind).map(drop))?,
                    }
                }
            }
        }

        let floats = numbers.map(|it| it as f32);
        let color = std::array::from_fn(|i| floats[COLOR + i]);
        let mut copies = to.corners.len() - first_corner;
        if self.kind == Kind::Vertex {
            copies = 1;
            push(&mut to.positions, std::array::from_fn(|i| numbers[POSITION + i]))?;
            if self.has_normals {
                push(&mut to.normals.values, std::array::from_fn(|i| floats[NORMAL + i]))?;
            }
            if self.has_uvs {
                push(&mut to.uvs[0].values, [floats[UV], floats[UV + 1]])?;
            }
        } else if self.has_uvs {
            let found = to.uvs[0].values.len() - first_uv;
            ensure!(found == copies || found == 0, "a face of {copies} corners has {found} UVs");
            (found..copies).try_for_each(|_| push(&mut to.uvs[0].values, [0.0; 2]))?;
        }
        if self.has_colors {
            (0..copies).try_for_each(|_| push(&mut to.colors.values, color))?;
        }
        Ok(())
    }

    fn read_corners(
        &self,
        records: &mut impl Records,
        length: usize,
        kind: &ScalarType,
        vertices: usize,
        to: &mut Polygons,
    ) -> Result<()> {
        // The strip's last two vertices, and its length so far.
        let (mut a, mut b, mut run) = (0, 0, 0);
        for _ in 0..length {
            let index = records.value(kind)?;
            if self.kind == Kind::Strips && index == -1.0 {
                run = 0;
                continue;
            }
            let c = index as u32;
            ensure!(
                f64::from(c) == index && (c as usize) < vertices,
                "vertex {index} does not exist (there are {vertices})"
            );
            if self.kind == Kind::Face {
                push(&mut to.corners, c)?;
            } else if run >= 2 {
                let triangle = if run % 2 == 0 { [a, b, c] } else { [b, a, c] };
                triangle.into_iter().try_for_each(|vertex| push(&mut to.corners, vertex))?;
                push(&mut to.sizes, 3)?;
            }
            (a, b, run) = (b, c, run + 1usize);
        }
        if self.kind == Kind::Face { push(&mut to.sizes, length as u32) } else { Ok(()) }
    }
}

/// The number that stands for a full channel of colour.
fn full_scale(kind: &ScalarType) -> f64 {
    match kind {
        ScalarType::Float | ScalarType::Double => 1.0,
        ScalarType::UShort => 65535.0,
        _ => 255.0,
    }
}
