//! Changes that serve a scene on the host and a live one alike.

use std::sync::Arc;

use kiln::scene::glam::{DAffine3, DMat4, DVec3};
use kiln::scene::{
    self, Alpha, Camera, Image, Instance, Light, LightKind, Material, MaterialInput, Mesh, Pixels,
    Primitive, Projection, Texture, Visibility, Volume,
};
use kiln::{Environment, Scene};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::keywords::{Keywords, convert, one_of};
use crate::pictures::image;
use crate::shader::Shader;
use crate::sky::Sky;
use crate::target::Target;
use crate::worker::{self, Interrupt, raise, refuse};

pub type Result<T> = std::result::Result<T, scene::Error>;

/// Where a material keeps one of its textures.
type Slot = fn(&mut Material) -> &mut Option<Texture>;

pub enum Edit {
    /// With no index, it is added.
    Material(Option<usize>, Box<Material>, Vec<(Slot, Image)>),
    Light(Option<usize>, Light),
    Object {
        name: String,
        primitive: Box<Primitive>,
        material: Option<usize>,
        transform: DAffine3,
    },
    Copy {
        object: usize,
        name: String,
        transform: DAffine3,
    },
    Instance {
        object: usize,
        transform: Option<DAffine3>,
        is_visible: Option<bool>,
    },
    Vertices {
        object: usize,
        primitive: usize,
        positions: Vec<[f32; 3]>,
        normals: Vec<[f32; 3]>,
    },
    Sky {
        sky: Option<Environment>,
        strength: Option<f32>,
        rotation: Option<f64>,
    },
}

/// What an edit reads of a scene before it is made.
pub trait Source {
    fn read<T>(&self, read: impl FnOnce(&Scene) -> Result<T>) -> PyResult<T>;
}

impl<F: Fn() -> Arc<Scene>> Source for F {
    fn read<T>(&self, read: impl FnOnce(&Scene) -> Result<T>) -> PyResult<T> {
        read(&self()).map_err(raise)
    }
}

fn invalid(cause: String) -> scene::Error {
    scene::Error::Invalid { place: Default::default(), cause }
}

pub fn element<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| invalid(format!("there is no {kind} {index}, of {}", list.len())))
}

/// The index of what a keyword names, by its index or its name.
fn index(
    keywords: &Keywords,
    kind: &str,
    source: &impl Source,
    find: fn(&Scene, &str) -> Result<Vec<usize>>,
) -> PyResult<Option<usize>> {
    let Some(value) = keywords.object(kind)? else { return Ok(None) };
    let Ok(name) = value.extract::<String>() else { return convert(kind, &value).map(Some) };
    match source.read(|scene| find(scene, &name))?[..] {
        [index] => Ok(Some(index)),
        ref all => Err(refuse(format!("{} are called {name:?}; give the index of one", all.len()))),
    }
}

/// A 4×4 matrix, row by row, that acts on columns.
fn transform(keywords: &Keywords) -> PyResult<Option<DAffine3>> {
    match keywords.take::<[[f64; 4]; 4]>("transform")? {
        Some(rows) if rows[3] != [0.0, 0.0, 0.0, 1.0] => {
            Err(refuse("the last row of a transform must be 0, 0, 0, 1"))
        }
        rows => {
            Ok(rows.map(|rows| DAffine3::from_mat4(DMat4::from_cols_array_2d(&rows).transpose())))
        }
    }
}

fn material(
    keywords: &Keywords,
    mut material: Material,
) -> PyResult<(Material, Vec<(Slot, Image)>)> {
    macro_rules! fields {
        ($($field:ident),+) => { $(keywords.set(stringify!($field), &mut material.$field)?;)+ };
    }
    fields!(
        name,
        metallic,
        roughness,
        emission,
        specular,
        ior,
        transmission,
        clearcoat,
        clearcoat_roughness
    );
    fields!(sheen_color, sheen_roughness, double_sided, unlit);
    if let Some(color) = keywords.take::<[f32; 3]>("base_color")? {
        material.base_color[..3].copy_from_slice(&color);
    }
    let modes =
        [("opaque", Alpha::Opaque), ("mask", Alpha::Mask { cutoff: 0.5 }), ("blend", Alpha::Blend)];
    keywords.choose("alpha_mode", &mut material.alpha, modes)?;
    if let Some(is_solid) = keywords.take::<bool>("solid")? {
        material.volume = is_solid.then_some(material.volume.unwrap_or(Volume::CLEAR));
    }
    for (name, shader) in keywords.take::<Bound<PyDict>>("shaders")?.iter().flatten() {
        let input = one_of(
            "an input",
            &name.extract::<String>()?,
            MaterialInput::ALL.iter().map(|&it| (it.name(), it)),
        )?;
        material.shaders.insert(input, shader.cast::<Shader>()?.get().0.clone());
    }
    let slots: [(&str, Slot); 4] = [
        ("base_color_texture", |it| &mut it.base_color_texture),
        ("metallic_roughness_texture", |it| &mut it.metallic_roughness_texture),
        ("normal_texture", |it| &mut it.normal_texture),
        ("emission_texture", |it| &mut it.emission_texture),
    ];
    let mut images = Vec::new();
    for (name, slot) in slots {
        if let Some(array) = keywords.take(name)? {
            let ([width, height], texels) = image(name, &array)?;
            images.push((slot, Image::new(width, height, Pixels::Rgba16(texels))));
        }
    }
    Ok((material, images))
}

fn light(keywords: &Keywords, old: Option<Light>) -> PyResult<Light> {
    let vector = |name| keywords.take::<[f64; 3]>(name).map(|it| it.map(DVec3::from));
    let (position, direction) = (vector("position")?, vector("direction")?.map(DVec3::normalize));
    let kind = match (position, direction, keywords.take::<[f64; 2]>("cone")?) {
        (None, None, None) => old.as_ref().map(|light| light.kind),
        (Some(position), None, None) => Some(LightKind::Point { position }),
        (None, Some(direction), None) => Some(LightKind::Directional { direction }),
        (Some(position), Some(direction), cone) => {
            let [inner_radians, outer_radians] = cone.unwrap_or([0.0, 45.0]).map(f64::to_radians);
            Some(LightKind::Spot { position, direction, inner_radians, outer_radians })
        }
        _ => None,
    };
    let kind = kind.ok_or_else(|| {
        refuse("a light has a position, a direction or both, and only both can have a cone")
    })?;
    let mut light = old.unwrap_or(Light::new(kind, [1.0; 3]));
    light.kind = kind;
    keywords.set("intensity", &mut light.intensity)?;
    keywords.set("radius", &mut light.radius).map(|()| light)
}

pub fn camera(given: &Bound<PyDict>) -> PyResult<Camera> {
    let keywords = Keywords::new(given)?;
    let yfov_radians = keywords.take("fov")?.unwrap_or(30f64).to_radians();
    let point = |name| keywords.take::<[f64; 3]>(name).map(|it| it.map(DVec3::from));
    let mut camera = match (transform(&keywords)?, point("eye")?, point("look_at")?) {
        (Some(transform), None, None) => {
            Camera::new("", transform, Projection::Perspective { yfov_radians })
        }
        (None, Some(eye), Some(target)) => {
            let mut camera = Camera::looking_at(eye, target, yfov_radians);
            camera.focus = eye.distance(target);
            camera
        }
        _ => return Err(refuse("a camera has a transform, or an eye and a look_at")),
    };
    keywords.set("name", &mut camera.name)?;
    keywords.set("aperture", &mut camera.lens_radius)?;
    keywords.set("focus", &mut camera.focus)?;
    keywords.finish().map(|()| camera)
}

impl Edit {
    pub fn new(kind: &str, given: &Bound<PyDict>, source: impl Source) -> PyResult<Self> {
        let keywords = Keywords::new(given)?;
        let object = || {
            index(&keywords, "object", &source, Scene::find_instances)?
                .ok_or_else(|| refuse("there is no object"))
        };
        let of_material = || index(&keywords, "material", &source, Scene::find_materials);
        let name = || keywords.take("name").map(Option::unwrap_or_default);
        let placed = || transform(&keywords).map(Option::unwrap_or_default);
        macro_rules! rows {
            ($name:literal) => {
                keywords.rows($name)?.map(|(rows, _)| rows).unwrap_or_default()
            };
        }
        let edit = match kind {
            "material" => {
                let index = of_material()?;
                let old = index
                    .map(|it| {
                        source.read(|scene| element(&scene.materials, it, "material").cloned())
                    })
                    .transpose()?;
                let mut new = Material::default();
                new.metallic = 0.0;
                let (material, images) = material(&keywords, old.unwrap_or(new))?;
                Self::Material(index, material.into(), images)
            }
            "light" => {
                let index = keywords.take("light")?;
                let old = index
                    .map(|it| source.read(|scene| element(&scene.lights, it, "light").cloned()))
                    .transpose()?;
                Self::Light(index, light(&keywords, old)?)
            }
            "object" => {
                let (positions, triangles): (Vec<_>, Vec<_>) =
                    (rows!("positions"), rows!("triangles"));
                let mut primitive = Box::new(Primitive::new(positions, triangles, 0));
                (primitive.normals, primitive.uvs[0], primitive.colors) =
                    (rows!("normals"), rows!("uvs"), rows!("colors"));
                Self::Object {
                    name: name()?,
                    primitive,
                    material: of_material()?,
                    transform: placed()?,
                }
            }
            "copy" => Self::Copy { object: object()?, name: name()?, transform: placed()? },
            "instance" => Self::Instance {
                object: object()?,
                transform: transform(&keywords)?,
                is_visible: keywords.take("visible")?,
            },
            "vertices" => {
                let primitive = keywords.take("primitive")?.unwrap_or(0);
                Self::Vertices {
                    object: object()?,
                    primitive,
                    positions: rows!("positions"),
                    normals: rows!("normals"),
                }
            }
            "sky" => {
                let load =
                    |sky: Sky| worker::run(given.py(), Interrupt::Leaves, None, |_| sky.load());
                let sky = Sky::take(&keywords)?.map(load).transpose()?;
                Self::Sky {
                    sky,
                    strength: keywords.take("env_strength")?,
                    rotation: keywords.take("env_rotation")?,
                }
            }
            _ => return Err(refuse(format!("there is no edit {kind:?}"))),
        };
        keywords.finish().map(|()| edit)
    }

    /// Returns the index of what it has added or changed.
    pub fn apply(self, to: &mut impl Target) -> Result<usize> {
        let mesh_of =
            |scene: &Scene, object| element(&scene.instances, object, "object").map(|it| it.mesh);
        match self {
            Self::Material(index, mut material, images) => {
                for (slot, image) in images {
                    // An image that nothing else shows gives its place to the new one.
                    let users = |image| {
                        to.scene()
                            .materials
                            .iter()
                            .flat_map(Material::textures)
                            .filter(|it| it.image == image)
                            .count()
                    };
                    let free =
                        slot(&mut material).map(|it| it.image).filter(|&image| users(image) == 1);
                    *slot(&mut material) = Some(Texture::new(to.put(free, image)?));
                }
                let index = to.put(index, *material)?;
                add_tangents(to, index).map(|()| index)
            }
            Self::Light(index, light) => to.put(index, light),
            Self::Object { name, primitive, material, transform } => {
                // A scene on the host takes nothing back, so the mesh is checked by itself first.
                let mut alone = Scene::default();
                alone.materials.push(Material::diffuse([0.8; 3]));
                alone.meshes.push(Mesh::new(&name, [*primitive]));
                alone.instances.push(Instance::new(&name, 0, transform));
                alone.validate()?;
                let material = match material {
                    Some(index) => {
                        element(&to.scene().materials, index, "material").map(|_| index)?
                    }
                    None => to.put(None, alone.materials.remove(0))?,
                };
                alone.meshes[0].primitives[0].material = material;
                let mesh = to.put(None, alone.meshes.remove(0))?;
                add_tangents(to, material)?;
                to.put(None, Instance::new(name, mesh, transform))
            }
            Self::Copy { object, name, transform } => {
                to.put(None, Instance::new(name, mesh_of(to.scene(), object)?, transform))
            }
            Self::Instance { object, transform, is_visible } => {
                let mut instance = element(&to.scene().instances, object, "object")?.clone();
                instance.transform = transform.unwrap_or(instance.transform);
                instance.visibility = is_visible.map_or(instance.visibility, |it| {
                    if it { Visibility::ALL } else { Visibility::NONE }
                });
                to.put(Some(object), instance)
            }
            Self::Vertices { object, primitive, positions, normals } => {
                let index = mesh_of(to.scene(), object)?;
                let mut mesh = to.scene().meshes[index].clone();
                let count = element(&mesh.primitives, primitive, "primitive")?.positions.len();
                if positions.len() != count {
                    return Err(invalid(format!(
                        "the primitive has {count} vertices, not {}",
                        positions.len()
                    )));
                }
                let part = &mut mesh.primitives[primitive];
                (part.positions, part.normals, part.tangents) = (positions, normals, Vec::new());
                let material = part.material;
                to.put(Some(index), mesh)?;
                add_tangents(to, material).map(|()| object)
            }
            Self::Sky { sky, strength, rotation } => {
                let is_map =
                    matches!(sky.as_ref().unwrap_or(&to.scene().environment), Environment::Map(_));
                if !is_map && (strength.is_some() || rotation.is_some()) {
                    return Err(invalid(
                        "a sky of one colour has no strength and no rotation".into(),
                    ));
                }
                to.set_sky(sky, strength, rotation.map(f64::to_radians)).map(|()| 0)
            }
        }
    }
}

/// Gives tangents to the primitives of a material that bends their normals, as a file's get them when it is read.
fn add_tangents(to: &mut impl Target, material: usize) -> Result<()> {
    let Material { normal_texture, shaders, .. } = &to.scene().materials[material];
    if normal_texture.is_none() && !shaders.contains_key(&MaterialInput::Normal) {
        return Ok(());
    }
    let lacks =
        |it: &Primitive| it.material == material && it.tangents.is_empty() && !it.uvs[0].is_empty();
    for index in 0..to.scene().meshes.len() {
        if to.scene().meshes[index].primitives.iter().any(lacks) {
            let mut mesh = to.scene().meshes[index].clone();
            mesh.primitives
                .iter_mut()
                .filter(|it| lacks(it))
                .try_for_each(|it| it.generate_tangents(0))?;
            to.put(Some(index), mesh)?;
        }
    }
    Ok(())
}
