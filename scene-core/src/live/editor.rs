//! Edits of a scene, which are undone unless they are kept.

use std::collections::BTreeSet;
use std::mem::replace;

use glam::DAffine3;
use rayon::prelude::*;

use super::differences::Same;
use super::handles::{Element, Handle, Ids, KINDS, Listed, fresh_id};
use crate::error::{Error, Result, element, quoted};
use crate::model::Changes;
use crate::{
    Environment, EnvironmentMap, Image, Instance, Light, Material, Mesh, Scene, Visibility,
};

type Undo = Box<dyn FnOnce(&mut Scene, &mut Ids)>;

/// Changes a scene that is on a device. A call takes effect in [`scene`](Editor::scene) at once, and
/// the edits are checked together when the editing ends.
///
/// Elements still refer to each other by index, which [`index`](Editor::index) gives for a handle. A
/// call fails if a handle's element has been removed, or is of another scene.
pub struct Editor<'a> {
    scene: &'a mut Scene,
    ids: &'a mut Ids,
    /// For each kind, the ids of what has been added or changed.
    touched: [BTreeSet<u64>; KINDS],
    /// All but its lists of indices.
    changes: Changes,
    undo: Vec<Undo>,
}

impl<'a> Editor<'a> {
    pub(super) fn new(scene: &'a mut Scene, ids: &'a mut Ids) -> Self {
        Self {
            scene,
            ids,
            touched: Default::default(),
            changes: Changes::default(),
            undo: Vec::new(),
        }
    }

    /// The scene, with the edits so far.
    pub fn scene(&self) -> &Scene {
        self.scene
    }

    /// The handle of the element at an index of the scene's list of its kind.
    pub fn handle<T: Element>(&self, index: usize) -> Result<Handle<T>> {
        Ok(Handle::new(*element(&self.ids.0[T::KIND], index, T::NAME)?))
    }

    /// The index that an element has now.
    pub fn index<T: Element>(&self, handle: Handle<T>) -> Result<usize> {
        let gone =
            || Error::invalid(format!("the {} has been removed, or is of another scene", T::NAME));
        self.ids.0[T::KIND].binary_search(&handle.id).map_err(|_| gone())
    }

    /// An element as it is now.
    pub fn get<T: Element>(&self, handle: Handle<T>) -> Result<&T> {
        Ok(&T::list(self.scene)[self.index(handle)?])
    }

    /// Appends an element to the list of its kind.
    pub fn add<T: Element>(&mut self, element: T) -> Handle<T> {
        let id = fresh_id();
        T::list_mut(self.scene).push(element);
        self.ids.0[T::KIND].push(id);
        self.touched[T::KIND].insert(id);
        self.undo.push(Box::new(|scene, ids| {
            T::list_mut(scene).pop();
            ids.0[T::KIND].pop();
        }));
        Handle::new(id)
    }

    /// Replaces a material, a light, an image, a mesh or an instance.
    pub fn set<T: Element>(&mut self, handle: Handle<T>, element: T) -> Result<()> {
        let index = self.index(handle)?;
        if !T::list(self.scene)[index].is_same(&element) {
            self.put(index, element);
        }
        Ok(())
    }

    /// Replaces an element by a copy that a closure has changed.
    pub fn change<T: Element>(
        &mut self,
        handle: Handle<T>,
        change: impl FnOnce(&mut T),
    ) -> Result<()> {
        let mut element = self.get(handle)?.clone();
        change(&mut element);
        self.set(handle, element)
    }

    /// Moves an instance.
    pub fn set_transform(&mut self, instance: Handle<Instance>, transform: DAffine3) -> Result<()> {
        self.change(instance, |instance| instance.transform = transform)
    }

    /// Says which rays see an instance. [`Visibility::NONE`] hides it.
    pub fn set_visibility(
        &mut self,
        instance: Handle<Instance>,
        visibility: Visibility,
    ) -> Result<()> {
        self.change(instance, |instance| instance.visibility = visibility)
    }

    /// The same for every instance that a mesh has now.
    pub fn set_mesh_visibility(
        &mut self,
        mesh: Handle<Mesh>,
        visibility: Visibility,
    ) -> Result<()> {
        let mesh = self.index(mesh)?;
        for index in 0..self.scene.instances.len() {
            if self.scene.instances[index].mesh == mesh {
                self.set_visibility(self.handle(index)?, visibility)?;
            }
        }
        Ok(())
    }

    /// Deforms one of a mesh's primitives. With no normals, its triangles are flat.
    pub fn set_vertices(
        &mut self,
        mesh: Handle<Mesh>,
        primitive: usize,
        positions: &[[f32; 3]],
        normals: &[[f32; 3]],
    ) -> Result<()> {
        element(&self.get(mesh)?.primitives, primitive, "primitive")?;
        self.change(mesh, |mesh| {
            mesh.primitives[primitive].positions = positions.into();
            mesh.primitives[primitive].normals = normals.into();
        })
    }

    /// Removes an instance. Those after it move up by one.
    pub fn remove_instance(&mut self, instance: Handle<Instance>) -> Result<()> {
        self.index(instance).map(|index| self.remove::<Instance>(index))
    }

    /// Removes a light. Those after it move up by one.
    pub fn remove_light(&mut self, light: Handle<Light>) -> Result<()> {
        self.index(light).map(|index| self.remove::<Light>(index))
    }

    /// Removes a mesh that has no instance. Those after it move up by one, and their instances follow.
    pub fn remove_mesh(&mut self, mesh: Handle<Mesh>) -> Result<()> {
        let index = self.index(mesh)?;
        if let Some(instance) = self.scene.instances.iter().find(|it| it.mesh == index) {
            return Err(Error::invalid(format!(
                "the mesh still has the instance {}",
                quoted(&instance.name)
            )));
        }
        self.remove::<Mesh>(index);
        self.scene.instances.iter_mut().for_each(|it| it.mesh -= usize::from(it.mesh > index));
        self.undo.push(Box::new(move |scene, _| {
            scene.instances.iter_mut().for_each(|it| it.mesh += usize::from(it.mesh >= index));
        }));
        Ok(())
    }

    /// Replaces the sky.
    pub fn set_sky(&mut self, sky: Environment) {
        let is_same = self.scene.environment.is_same(&sky);
        self.changes.sky |= !is_same;
        self.changes.sky_settings |= settings_of(&self.scene.environment) != settings_of(&sky);
        self.set_field(|scene| &mut scene.environment, sky);
    }

    /// Turns the sky about +Y. It fails for a sky of one colour.
    pub fn set_sky_rotation(&mut self, radians: f64) -> Result<()> {
        self.set_sky_setting(|map| &mut map.rotation_radians, radians)
    }

    /// Sets what multiplies the sky's radiance. It fails for a sky of one colour.
    pub fn set_sky_strength(&mut self, strength: f32) -> Result<()> {
        self.set_sky_setting(|map| &mut map.strength, strength)
    }

    /// Makes the scene equal to another, by editing what differs. Handles keep their indices.
    pub(super) fn set_scene(&mut self, to: &Scene) {
        #[deny(unused_variables)]
        let Scene {
            meshes,
            instances,
            materials,
            images,
            lights,
            cameras,
            environment,
            dynamic,
            shadows_pass_glass,
            warnings,
            provenance,
        } = to;
        self.set_list(meshes);
        self.set_list(instances);
        self.set_list(materials);
        self.set_list(images);
        self.set_list(lights);
        match (self.scene.environment.is_same(environment), settings_of(environment)) {
            (false, _) => self.set_sky(environment.clone()),
            (true, None) => {}
            (true, Some((strength, radians))) => {
                let set =
                    self.set_sky_strength(strength).and_then(|()| self.set_sky_rotation(radians));
                set.expect("both skies are maps");
            }
        }
        self.changes.cameras |= self.scene.cameras != *cameras;
        self.changes.flags |=
            (self.scene.dynamic, self.scene.shadows_pass_glass) != (*dynamic, *shadows_pass_glass);
        self.set_field(|scene| &mut scene.cameras, cameras.clone());
        self.set_field(|scene| &mut scene.dynamic, *dynamic);
        self.set_field(|scene| &mut scene.shadows_pass_glass, *shadows_pass_glass);
        self.set_field(|scene| &mut scene.warnings, warnings.clone());
        self.set_field(|scene| &mut scene.provenance, provenance.clone());
    }

    fn set_list<T: Element>(&mut self, to: &[T]) {
        let pairs = T::list(self.scene).par_iter().zip(to).enumerate();
        let differing: Vec<_> =
            pairs.filter(|(_, (own, other))| !own.is_same(other)).map(|it| it.0).collect();
        differing.into_iter().for_each(|index| self.put(index, to[index].clone()));
        let len = T::list(self.scene).len();
        (to.len()..len).rev().for_each(|index| self.remove::<T>(index));
        to.iter().skip(len).for_each(|element| _ = self.add(element.clone()));
    }

    fn put<T: Element>(&mut self, index: usize, element: T) {
        let old = replace(&mut T::list_mut(self.scene)[index], element);
        self.touched[T::KIND].insert(self.ids.0[T::KIND][index]);
        self.undo.push(Box::new(move |scene, _| T::list_mut(scene)[index] = old));
    }

    fn remove<T: Element>(&mut self, index: usize) {
        let old = T::list_mut(self.scene).remove(index);
        let id = self.ids.0[T::KIND].remove(index);
        self.touched[T::KIND].insert(id);
        self.changes.has_removals |= T::KIND != Light::KIND;
        self.changes.removed_meshes.extend((T::KIND == Mesh::KIND).then_some(index));
        self.undo.push(Box::new(move |scene, ids| {
            T::list_mut(scene).insert(index, old);
            ids.0[T::KIND].insert(index, id);
        }));
    }

    fn set_field<T: 'static>(&mut self, field: fn(&mut Scene) -> &mut T, value: T) {
        let old = replace(field(self.scene), value);
        self.undo.push(Box::new(move |scene, _| *field(scene) = old));
    }

    fn set_sky_setting<T: Copy + PartialEq + 'static>(
        &mut self,
        field: fn(&mut EnvironmentMap) -> &mut T,
        value: T,
    ) -> Result<()> {
        let Environment::Map(map) = &mut self.scene.environment else {
            return Err(Error::invalid("the sky is one colour, and has no rotation or strength"));
        };
        let old = replace(field(map), value);
        self.changes.sky_settings |= old != value;
        self.undo.push(Box::new(move |scene, _| {
            if let Environment::Map(map) = &mut scene.environment {
                *field(map) = old;
            }
        }));
        Ok(())
    }

    /// What the edits have come to.
    pub(super) fn changes(&mut self) -> Changes {
        let indices = |kind: usize| {
            let found =
                self.touched[kind].iter().filter_map(|id| self.ids.0[kind].binary_search(id).ok());
            found.collect()
        };
        Changes {
            meshes: indices(Mesh::KIND),
            instances: indices(Instance::KIND),
            materials: indices(Material::KIND),
            images: indices(Image::KIND),
            lights: !self.touched[Light::KIND].is_empty(),
            ..std::mem::take(&mut self.changes)
        }
    }

    pub(super) fn keep(mut self) {
        self.undo.clear();
    }
}

fn settings_of(sky: &Environment) -> Option<(f32, f64)> {
    match sky {
        Environment::Map(map) => Some((map.strength, map.rotation_radians)),
        Environment::Color(_) => None,
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        self.undo.drain(..).rev().for_each(|undo| undo(self.scene, self.ids));
    }
}

impl std::fmt::Debug for Editor<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Editor").field("edits", &self.undo.len()).finish_non_exhaustive()
    }
}
