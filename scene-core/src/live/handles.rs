//! Names for a scene's elements that outlast the removal of others.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Image, Instance, Light, Material, Mesh, Scene};

/// An element of one edited scene. Where an index would shift, it goes on naming the same element.
#[derive(Debug)]
pub struct Handle<T> {
    pub(super) id: u64,
    element: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    pub(super) fn new(id: u64) -> Self {
        Self { id, element: PhantomData }
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Handle<T> {}

impl<T> std::hash::Hash for Handle<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// What a scene has a list of: a [`Mesh`], an [`Instance`], a [`Material`], an [`Image`] or a [`Light`].
pub trait Element: Listed {}

/// How an [`Element`] is stored. No other crate can name it.
pub trait Listed: super::differences::Same + Clone + Sync + 'static {
    /// Its place among the kinds.
    const KIND: usize;
    /// What messages call it.
    const NAME: &str;

    /// The scene's list of its kind.
    fn list(scene: &Scene) -> &Vec<Self>;

    /// The same, to be changed.
    fn list_mut(scene: &mut Scene) -> &mut Vec<Self>;
}

macro_rules! elements {
    ($($kind:literal $element:ident $name:literal $list:ident,)+) => {
        $(
            impl Element for $element {}

            impl Listed for $element {
                const KIND: usize = $kind;
                const NAME: &str = $name;

                fn list(scene: &Scene) -> &Vec<Self> {
                    &scene.$list
                }

                fn list_mut(scene: &mut Scene) -> &mut Vec<Self> {
                    &mut scene.$list
                }
            }
        )+

        impl Ids {
            pub(super) fn new(scene: &Scene) -> Self {
                Self([$(scene.$list.iter().map(|_| fresh_id()).collect()),+])
            }
        }
    };
}

elements! {
    0 Mesh "mesh" meshes,
    1 Instance "instance" instances,
    2 Material "material" materials,
    3 Image "image" images,
    4 Light "light" lights,
}

pub(super) const KINDS: usize = 5;

/// For each kind, the id of each element. New ones go to the end, so the ids rise.
#[derive(Debug)]
pub(super) struct Ids(pub(super) [Vec<u64>; KINDS]);

/// No two scenes share an id, so a handle of one is refused by another.
pub(super) fn fresh_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
