//! What the nodes of a scene place in the world: meshes, cameras and lights.

use std::collections::HashMap;
use std::f64::consts::{FRAC_PI_4, PI};

use glam::DAffine3;

use super::accessor::Accessor;
use super::materials::Materials;
use super::nodes::{Tree, compose};
use super::schema::{self, Document, Instancing, Int, Node};
use super::{Source, primitive};
use crate::error::{Error, Result, Within, element, label, quoted};
use crate::{Camera, Instance, Light, LightKind, Projection, limits};

/// A glTF mesh in one pose. Each becomes a [`Mesh`](crate::Mesh).
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    pub mesh: usize,
    pub skin: Option<usize>,
    pub weights: &'a [f32],
}

/// The mesh, the skin and the bits of a node's own weights.
type ShapeKey = (usize, Option<usize>, Option<Vec<u32>>);

/// A node that shows a shape.
struct Object {
    node: usize,
    shape: usize,
    name: String,
    copies: usize,
}

#[derive(Default)]
pub(super) struct Placements<'a> {
    pub shapes: Vec<Shape<'a>>,
    pub cameras: Vec<Camera>,
    pub lights: Vec<Light>,
    objects: Vec<Object>,
    shape_indices: HashMap<ShapeKey, usize>,
    triangle_count: u64,
    instance_count: u64,
}

impl<'a> Placements<'a> {
    /// Reads only the JSON, and applies the limits on geometry.
    pub fn new(source: &Source<'a>, tree: &Tree, nodes: &[usize]) -> Result<Self> {
        let mut placements = Self::default();
        for &index in nodes {
            let name = || label("node", index, &source.document.nodes[index].name);
            placements.add_node(source, tree, index).within(name)?;
        }
        Ok(placements)
    }

    fn add_node(&mut self, source: &Source<'a>, tree: &Tree, index: usize) -> Result<()> {
        let document = source.document;
        let (node, world) = (&document.nodes[index], tree.world[index]);
        let skip = || {
            let what = "cameras and lights that a zero scale leaves no direction are ignored";
            source.warnings.add(what, label("node", index, &node.name));
        };
        let is_shown = !tree.hidden[index];
        if let Some(Int(mesh)) = node.mesh
            && is_shown
        {
            let name =
                name_of(document, tree, index, &element(&document.meshes, mesh, "mesh")?.name);
            let shape = self.shape(source, node, mesh)?;
            let copies =
                node.extensions.instancing.as_ref().map_or(Ok(1), |i| copies(document, i))?;
            self.instance_count = self.instance_count.saturating_add(copies as u64);
            limits::check(self.instance_count, limits::INSTANCES, "instances")?;
            source.budget.charge(copies.max(1), size_of::<Instance>() + name.len())?;
            self.objects.push(Object { node: index, shape, name, copies });
        }
        if let Some(Int(camera)) = node.camera {
            let json = element(&document.cameras, camera, "camera")?;
            let name = name_of(document, tree, index, &json.name);
            source.budget.charge(1, name.len())?;
            let read =
                read_camera(json, name, world).within(|| label("camera", camera, &json.name));
            read?.map_or_else(skip, |camera| self.cameras.push(camera));
        }
        if let Some(schema::NodeLight { light: Int(light) }) = node.extensions.punctual
            && is_shown
        {
            let json = element(&document.extensions.punctual.lights, light, "light")?;
            if json.color.iter().flatten().chain(&json.intensity).any(|value| *value < 0.0) {
                source.warnings.add("negative light is set to 0", label("light", light, ""));
            }
            let read = read_light(json, world).within(|| label("light", light, ""));
            read?.map_or_else(skip, |light| self.lights.push(light));
        }
        Ok(())
    }

    fn shape(&mut self, source: &Source<'a>, node: &'a Node, mesh: usize) -> Result<usize> {
        let json = &source.document.meshes[mesh];
        let skin = node.skin.map(|skin| skin.0);
        let own_weights = node.weights.as_deref();
        let key = (mesh, skin, own_weights.map(|all| all.iter().map(|w| w.to_bits()).collect()));
        if let Some(&known) = self.shape_indices.get(&key) {
            return Ok(known);
        }
        let weights = own_weights.unwrap_or(&json.weights);
        for (index, part) in json.primitives.iter().enumerate() {
            let admitted = primitive::admit(source, part, weights).and_then(|triangles| {
                self.triangle_count += triangles as u64;
                limits::check(self.triangle_count, limits::TRIANGLES, "triangles")
            });
            let admitted = admitted.within(|| label("primitive", index, ""));
            admitted.within(|| label("mesh", mesh, &json.name))?;
        }
        let has_joints =
            json.primitives.iter().any(|part| part.attributes.contains_key("JOINTS_0"));
        self.shapes.push(Shape { mesh, skin: skin.filter(|_| has_joints), weights });
        self.shape_indices.insert(key, self.shapes.len() - 1);
        Ok(self.shapes.len() - 1)
    }

    /// Applies the limit on emissive triangles, as far as the JSON tells of them.
    pub fn check_even_emitters(&self, source: &Source, materials: &Materials) -> Result<()> {
        let count = |shape: &Shape| -> Result<u64> {
            let parts = source.document.meshes[shape.mesh].primitives.iter();
            let shining = parts
                .filter(|part| materials.get(materials.binding(part.material)).shines_evenly());
            shining.map(|part| Ok(primitive::declared_size(source, part)?.1 as u64)).sum()
        };
        let counts = self.shapes.iter().map(count).collect::<Result<Vec<_>>>()?;
        limits::check_emitters(
            self.objects.iter().map(|it| counts[it.shape] * it.copies as u64).sum(),
        )
    }

    /// The node and the shape of each instance.
    pub fn nodes_and_shapes(&self) -> Vec<(usize, usize)> {
        let copies =
            |object: &Object| std::iter::repeat_n((object.node, object.shape), object.copies);
        self.objects.iter().flat_map(copies).collect()
    }

    pub fn instances(&self, source: &Source, tree: &Tree) -> Result<Vec<Instance>> {
        let mut instances = Vec::new();
        let count = self.instance_count as usize;
        instances.try_reserve_exact(count).map_err(|_| limits::no_room::<Instance>(count))?;
        for object in &self.objects {
            let node = &source.document.nodes[object.node];
            // A skin's joints take its vertices all the way to world space.
            let skinned = self.shapes[object.shape].skin.is_some();
            let world = if skinned { DAffine3::IDENTITY } else { tree.world[object.node] };
            let place = |transform| Instance::new(&object.name, object.shape, transform);
            match &node.extensions.instancing {
                None => instances.push(place(world)),
                Some(instancing) => {
                    let locals = copy_transforms(source, instancing, object.copies)
                        .within(|| label("node", object.node, &node.name))?;
                    instances.extend(locals.map(|local| place(world * local)));
                }
            }
        }
        Ok(instances)
    }
}

/// The node's name, else that of what it holds, else its parent's: optimisers that quantise a mesh
/// move it to a nameless child.
fn name_of(document: &Document, tree: &Tree, node: usize, held: &str) -> String {
    let parent = tree.parents[node].map_or("", |parent| &document.nodes[parent].name);
    let name = [&document.nodes[node].name, held, parent].into_iter().find(|name| !name.is_empty());
    name.map_or_else(|| format!("node{node}"), str::to_owned)
}

fn copies(document: &Document, instancing: &Instancing) -> Result<usize> {
    let Some(&Int(accessor)) = instancing.attributes.values().next() else { return Ok(1) };
    Ok(element(&document.accessors, accessor, "accessor")?.count.0)
}

fn copy_transforms<'a>(
    source: &'a Source,
    instancing: &Instancing,
    count: usize,
) -> Result<impl Iterator<Item = DAffine3> + use<'a>> {
    fn get<const N: usize>(accessor: &Option<Accessor>, index: usize) -> Option<[f64; N]> {
        Some(accessor.as_ref()?.floats(index, 0.0).map(f64::from))
    }
    let open = |name: &str, width| {
        let open = |&index| Accessor::open(source, index)?.shaped(count, width..=width);
        instancing.attributes.get(name).map(open).transpose().within(|| name)
    };
    let (t, r, s) = (open("TRANSLATION", 3)?, open("ROTATION", 4)?, open("SCALE", 3)?);
    Ok((0..count).map(move |i| compose(get(&t, i), get(&r, i), get(&s, i))))
}

fn read_camera(json: &schema::Camera, name: String, world: DAffine3) -> Result<Option<Camera>> {
    let projection = match (json.kind.as_str(), &json.perspective, &json.orthographic) {
        ("perspective", Some(view), _) => Projection::Perspective { yfov_radians: view.yfov },
        ("orthographic", _, Some(view)) => {
            Projection::Orthographic { half_height: view.ymag.abs() }
        }
        (kind, ..) => {
            return Err(Error::invalid(format_args!("it has no projection {}", quoted(kind))));
        }
    };
    if world.matrix3.determinant() == 0.0 {
        return Ok(None);
    }
    let camera = Camera::new(name, world, projection);
    camera.validate().map(|()| Some(camera))
}

fn read_light(json: &schema::Light, world: DAffine3) -> Result<Option<Light>> {
    let position = world.translation;
    let kind = match (json.kind, (-world.matrix3.z_axis).try_normalize()) {
        (schema::LightKind::Point, _) => LightKind::Point { position },
        (_, None) => return Ok(None),
        (schema::LightKind::Directional, Some(direction)) => LightKind::Directional { direction },
        (schema::LightKind::Spot, Some(direction)) => {
            let outer_radians = json.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).clamp(0.0, PI);
            let inner_radians = json.spot.inner_cone_angle.clamp(0.0, outer_radians);
            LightKind::Spot { position, direction, inner_radians, outer_radians }
        }
    };
    let strength = json.intensity.unwrap_or(1.0).max(0.0);
    let intensity = json.color.unwrap_or([1.0; 3]).map(|channel| channel.max(0.0) * strength);
    // Exporters write 0, or a number too large for `f32`, for a light with no range.
    let range = json.range.filter(|range| *range > 0.0 && range.is_finite());
    let light = Light { kind, intensity, range };
    light.validate().map(|()| Some(light))
}
