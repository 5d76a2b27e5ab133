//! What edits are made to: a scene on the host, or the editor of a live one.

use kiln::scene::{self, Editor, Image, Instance, Light, Material, Mesh};
use kiln::{Environment, Scene};

use crate::edit::{Result, element};

/// An element, and the list that a scene has of its kind.
pub trait Listed: scene::Element {
    fn list(scene: &mut Scene) -> &mut Vec<Self>;
}

macro_rules! listed {
    ($($type:ty: $list:ident),+) => {
        $(impl Listed for $type {
            fn list(scene: &mut Scene) -> &mut Vec<Self> {
                &mut scene.$list
            }
        })+
    };
}

listed!(Image: images, Instance: instances, Light: lights, Material: materials, Mesh: meshes);

/// What edits are made to.
pub trait Target {
    fn scene(&self) -> &Scene;

    /// Replaces the element at an index, or else adds it. Returns its index.
    fn put<T: Listed>(&mut self, index: Option<usize>, element: T) -> Result<usize>;

    fn set_sky(
        &mut self,
        sky: Option<Environment>,
        strength: Option<f32>,
        radians: Option<f64>,
    ) -> Result<()>;
}

impl Target for Scene {
    fn scene(&self) -> &Scene {
        self
    }

    fn put<T: Listed>(&mut self, index: Option<usize>, new: T) -> Result<usize> {
        let list = <T as Listed>::list(self);
        let Some(index) = index else {
            list.push(new);
            return Ok(list.len() - 1);
        };
        element(list, index, "element")?;
        list[index] = new;
        Ok(index)
    }

    fn set_sky(
        &mut self,
        sky: Option<Environment>,
        strength: Option<f32>,
        radians: Option<f64>,
    ) -> Result<()> {
        sky.into_iter().for_each(|sky| self.environment = sky);
        if let Environment::Map(map) = &mut self.environment {
            map.strength = strength.unwrap_or(map.strength);
            map.rotation_radians = radians.unwrap_or(map.rotation_radians);
        }
        Ok(())
    }
}

impl Target for Editor<'_> {
    fn scene(&self) -> &Scene {
        Editor::scene(self)
    }

    fn put<T: Listed>(&mut self, index: Option<usize>, element: T) -> Result<usize> {
        match index {
            Some(index) => self.set(self.handle(index)?, element).map(|()| index),
            None => {
                let handle = self.add(element);
                self.index(handle)
            }
        }
    }

    fn set_sky(
        &mut self,
        sky: Option<Environment>,
        strength: Option<f32>,
        radians: Option<f64>,
    ) -> Result<()> {
        sky.into_iter().for_each(|sky| Editor::set_sky(self, sky));
        strength.map_or(Ok(()), |it| self.set_sky_strength(it))?;
        radians.map_or(Ok(()), |it| self.set_sky_rotation(it))
    }
}
