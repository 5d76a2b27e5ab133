//! The rules that make a scene safe to pack, wherever it came from.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use tracer::material::Input;
use tracer::material::table::InputRow;

use super::{
    Alpha, Bounds, Camera, Changes, Environment, EnvironmentMap, Instance, Light, LightKind,
    Material, Mesh, Primitive, Projection, Scene, Volume,
};
use crate::error::{Result, Within, element, ensure, label};
use crate::limits::{self, COORDINATE};
use crate::texture::validate_size;
use crate::{Image, Texture};

/// A scene that has passed [`Scene::validate`]. The borrow keeps it from changing, so a job makes
/// one of these at its start, and need not check again.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct ValidScene<'a>(&'a Scene);

impl<'a> ValidScene<'a> {
    /// Validates the scene.
    pub fn new(scene: &'a Scene) -> Result<Self> {
        scene.validate().map(|()| Self(scene))
    }

    /// The scene, for as long as it is borrowed.
    pub fn get(self) -> &'a Scene {
        self.0
    }
}

impl std::ops::Deref for ValidScene<'_> {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        self.0
    }
}

impl Scene {
    /// Checks every index, length and number, and the [`limits`]. A loaded scene has passed.
    ///
    /// Degenerate triangles, empty meshes and instances of zero scale are allowed.
    pub fn validate(&self) -> Result<()> {
        let triangles = self.meshes.iter().map(Mesh::triangle_count).sum();
        limits::check(triangles, limits::TRIANGLES, "triangles")?;
        limits::check(self.instances.len() as u64, limits::INSTANCES, "instances")?;
        each(&self.meshes, "mesh", |mesh| &mesh.name, |mesh| self.validate_mesh(mesh))?;
        self.validate_all_but_meshes()
    }

    /// The rest of [`Scene::validate`]. The importer has validated each primitive as it read it.
    pub(crate) fn validate_all_but_meshes(&self) -> Result<()> {
        let boxes: Vec<_> =
            self.meshes.par_iter().map(|mesh| mesh.bounds_under(&DAffine3::IDENTITY)).collect();
        each(
            &self.instances,
            "instance",
            |i| &i.name,
            |it| it.validate(element(&boxes, it.mesh, "mesh")?),
        )?;
        each(&self.materials, "material", |m| &m.name, |m| m.validate(&self.images))?;
        self.check_uniform_emitters()?;
        each(&self.images, "image", |_| "", Image::validate)?;
        each(&self.lights, "light", |_| "", Light::validate)?;
        each(&self.cameras, "camera", |camera| &camera.name, Camera::validate)?;
        self.environment.validate().within(|| "environment")
    }

    /// [`Scene::validate`] for a scene that was valid before some changes, but for its instances.
    pub(crate) fn validate_changes(&self, changes: &Changes) -> Result<()> {
        let Self { meshes, materials, images, .. } = self;
        limits::check(self.instances.len() as u64, limits::INSTANCES, "instances")?;
        some(meshes, &changes.meshes, "mesh", |it| &it.name, |it| self.validate_mesh(it))?;
        some(materials, &changes.materials, "material", |it| &it.name, |it| it.validate(images))?;
        some(images, &changes.images, "image", |_| "", Image::validate)?;
        if changes.has_removals {
            let has_material =
                |it: &Primitive| element(materials, it.material, "material").map(drop);
            each(
                meshes,
                "mesh",
                |it| &it.name,
                |it| it.primitives.iter().try_for_each(has_material),
            )?;
            let has_image = |it: &Texture| element(images, it.image, "image").map(drop);
            each(materials, "material", |it| &it.name, |it| it.textures().try_for_each(has_image))?;
        }
        if changes.lights {
            each(&self.lights, "light", |_| "", Light::validate)?;
        }
        if changes.cameras {
            each(&self.cameras, "camera", |camera| &camera.name, Camera::validate)?;
        }
        let sky = match &self.environment {
            sky if changes.sky => sky.validate(),
            Environment::Map(map) => map.validate_settings(),
            Environment::Color(_) => Ok(()),
        };
        sky.within(|| "environment")
    }

    /// Checks one instance, given what finds the box of a mesh that the scene has.
    pub(crate) fn validate_instance(
        &self,
        index: usize,
        mesh_box: impl Fn(usize) -> Option<Bounds>,
    ) -> Result<()> {
        let instance = &self.instances[index];
        let check = |_| instance.validate(&mesh_box(instance.mesh));
        let checked = element(&self.meshes, instance.mesh, "mesh").and_then(check);
        checked.within(|| label("instance", index, &instance.name))
    }

    /// Triangles whose emission varies are counted when they are packed, since the dark ones are
    /// left out then.
    fn check_uniform_emitters(&self) -> Result<()> {
        let emits = |it: &&Primitive| self.materials[it.material].emits_uniformly();
        let count = |mesh: &Mesh| -> u64 {
            mesh.primitives.iter().filter(emits).map(|it| it.triangles.len() as u64).sum()
        };
        let counts: Vec<_> = self.meshes.iter().map(count).collect();
        limits::check_emitters(self.instances.iter().map(|instance| counts[instance.mesh]).sum())
    }

    fn validate_mesh(&self, mesh: &Mesh) -> Result<()> {
        let validate = |primitive: &Primitive| {
            element(&self.materials, primitive.material, "material")?;
            primitive.validate()
        };
        each(&mesh.primitives, "primitive", |_| "", validate)
    }
}

/// Checks a list in parallel, and reports its first fault.
fn each<T: Sync>(
    list: &[T],
    kind: &str,
    name: fn(&T) -> &str,
    check: impl Fn(&T) -> Result<()> + Sync,
) -> Result<()> {
    let results = list.par_iter().enumerate();
    let results =
        results.map(|(index, item)| check(item).within(|| label(kind, index, name(item))));
    results.find_first(Result::is_err).unwrap_or(Ok(()))
}

/// The same for the elements at some indices.
fn some<T: Sync>(
    list: &[T],
    indices: &[usize],
    kind: &str,
    name: fn(&T) -> &str,
    check: impl Fn(&T) -> Result<()> + Sync,
) -> Result<()> {
    let check =
        |&index: &usize| check(&list[index]).within(|| label(kind, index, name(&list[index])));
    indices.par_iter().map(check).find_first(Result::is_err).unwrap_or(Ok(()))
}

fn in_range(name: &str, values: &[f32], min: f32, max: f32) -> Result<()> {
    for value in values {
        ensure!(value.is_finite(), "{name} is {value}, which is not finite");
        ensure!(*value >= min, "{name} is {value}, which is less than {min}");
        ensure!(*value <= max, "{name} is {value}, which is more than {max}");
    }
    Ok(())
}

fn within_reach(point: DVec3) -> bool {
    point.abs().cmple(DVec3::splat(COORDINATE)).all()
}

fn validate_transform(transform: &DAffine3) -> Result<()> {
    ensure!(
        transform.to_cols_array().iter().all(|entry| entry.abs() <= COORDINATE),
        "the transform is not finite, or is beyond {COORDINATE:e}"
    );
    Ok(())
}

impl Primitive {
    pub(crate) fn validate(&self) -> Result<()> {
        let count = self.positions.len();
        limits::check(self.triangles.len() as u64, limits::TRIANGLES, "triangles")?;
        limits::check(count as u64, 3 * limits::TRIANGLES, "vertices")?;
        validate_attribute("position", &self.positions, count)?;
        validate_attribute("normal", &self.normals, count)?;
        validate_attribute("tangent", &self.tangents, count)?;
        validate_attribute("colour", &self.colors, count)?;
        validate_attribute("first UV", &self.uvs[0], count)?;
        validate_attribute("second UV", &self.uvs[1], count)?;
        validate_indices(&self.triangles, count)
    }
}

pub(crate) fn validate_indices(triangles: &[[u32; 3]], vertex_count: usize) -> Result<()> {
    for (corner, &vertex) in triangles.as_flattened().iter().enumerate() {
        ensure!(
            (vertex as usize) < vertex_count,
            "triangle {} has index {vertex}, but there are only {vertex_count} vertices",
            corner / 3
        );
    }
    Ok(())
}

fn validate_attribute<const N: usize>(name: &str, values: &[[f32; N]], count: usize) -> Result<()> {
    let length = values.len();
    ensure!(length == 0 || length == count, "there are {length} {name}s for {count} vertices");
    for (index, value) in values.as_flattened().iter().enumerate() {
        ensure!(value.is_finite(), "the {name} of vertex {} is not finite", index / N);
        ensure!(
            f64::from(value.abs()) <= COORDINATE,
            "the {name} of vertex {} is beyond {COORDINATE:e}",
            index / N
        );
    }
    Ok(())
}

impl Instance {
    fn validate(&self, mesh_box: &Option<Bounds>) -> Result<()> {
        validate_transform(&self.transform)?;
        in_range("the lightmap's scale", &[self.lightmap.scale], 1e-3, 1e3)?;
        if let Some(bounds) = mesh_box {
            let Bounds { min, max } = bounds.transformed(&self.transform);
            ensure!(within_reach(min) && within_reach(max), "it reaches beyond {COORDINATE:e}");
        }
        Ok(())
    }
}

impl Material {
    fn validate(&self, images: &[Image]) -> Result<()> {
        for &input in Input::ALL {
            let InputRow { name, range: [low, high], .. } = input.row();
            in_range(name, self.factor(input), low, high)?;
        }
        if let Some(Volume { attenuation_color, attenuation_distance: distance }) = self.volume {
            in_range("the attenuation colour", &attenuation_color, 0.0, 1.0)?;
            ensure!(distance > 0.0, "the attenuation distance is {distance}, not above 0");
        }
        self.shaders.iter().try_for_each(|(input, shader)| input.admit(shader))?;
        if let Alpha::Mask { cutoff } = self.alpha {
            in_range("the alpha cutoff", &[cutoff], 0.0, f32::MAX)?;
        }
        for texture in self.textures() {
            element(images, texture.image, "image")?;
            ensure!(texture.uv_set < 2, "a texture has UV set {}, not 0 or 1", texture.uv_set);
            in_range("a texture transform", texture.transform.as_flattened(), f32::MIN, f32::MAX)?;
        }
        Ok(())
    }
}

impl Light {
    pub(crate) fn validate(&self) -> Result<()> {
        in_range("the intensity", &self.intensity, 0.0, f32::MAX)?;
        let is_sun = matches!(self.kind, LightKind::Directional { .. });
        in_range("the radius", &[self.radius], 0.0, if is_sun { 1.0 } else { COORDINATE as f32 })?;
        if let Some(range) = self.range {
            ensure!(
                range > 0.0 && range.is_finite(),
                "the range is {range}, not above 0 and finite"
            );
        }
        if let LightKind::Point { position } | LightKind::Spot { position, .. } = self.kind {
            ensure!(
                within_reach(position),
                "the position is not finite, or is beyond {COORDINATE:e}"
            );
        }
        if let LightKind::Directional { direction } | LightKind::Spot { direction, .. } = self.kind
        {
            ensure!(direction.is_normalized(), "the direction is not a unit vector");
        }
        if let LightKind::Spot { inner_radians: inner, outer_radians: outer, .. } = self.kind {
            ensure!(
                0.0 <= inner && inner <= outer && outer <= std::f64::consts::PI,
                "the cone's angles are {inner} and {outer}, not in order between 0 and π"
            );
        }
        Ok(())
    }
}

impl Camera {
    pub(crate) fn validate(&self) -> Result<()> {
        let Self { near, far, lens_radius, focus, .. } = *self;
        ensure!(
            (0.0..=COORDINATE).contains(&lens_radius),
            "its lens has a radius of {lens_radius}, not from 0 to {COORDINATE:e}"
        );
        ensure!(
            focus > 0.0 && focus <= COORDINATE && lens_radius <= 1000.0 * focus,
            "its focus is at {focus}, and must lie ahead of it, and no nearer than a thousandth of its lens"
        );
        ensure!(
            (0.0..=COORDINATE).contains(&near) && near < far,
            "its near plane is at {near}, and must be from 0 up to its far plane at {far}"
        );
        validate_transform(&self.transform)?;
        ensure!(self.transform.matrix3.determinant() != 0.0, "the transform has a scale of zero");
        match self.projection {
            Projection::Perspective { yfov_radians: yfov } => ensure!(
                yfov > 0.0 && yfov < std::f64::consts::PI,
                "the field of view is {yfov}, not between 0 and π radians"
            ),
            Projection::Orthographic { half_height } => ensure!(
                half_height > 0.0 && half_height <= COORDINATE,
                "the view's half height is {half_height}, not between 0 and {COORDINATE:e}"
            ),
        }
        Ok(())
    }
}

impl Environment {
    fn validate(&self) -> Result<()> {
        match self {
            Self::Color(color) => in_range("the colour", color, 0.0, f32::MAX),
            Self::Map(map) => {
                validate_size(
                    map.width,
                    map.height,
                    map.radiance.len(),
                    limits::ENVIRONMENT_TEXELS,
                )?;
                map.validate_settings()?;
                in_range("a texel", map.radiance.as_flattened(), 0.0, f32::MAX)
            }
        }
    }
}

impl EnvironmentMap {
    fn validate_settings(&self) -> Result<()> {
        in_range("the strength", &[self.strength], 0.0, f32::MAX)?;
        ensure!(self.rotation_radians.is_finite(), "the rotation is not finite");
        Ok(())
    }
}
