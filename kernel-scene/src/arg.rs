//! A scene as a kernel's argument.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use kernel_std::abi::{SpanUse, mix_layout};
use kernel_std::math::Vec3;
use kernel_std::{Arg, Plain, arguments};
use tracer::{Features, Variant};

use crate::ray::Point;

/// The materials that a kernel is compiled for: [`Basic`], [`Gltf`] or [`Graphs`]. The host refuses to
/// give it a scene that needs more. All that can serve a scene give the same bits for it.
pub trait Materials: Variant + Pod {
    /// What messages call it.
    #[doc(hidden)]
    const NAME: &str;
}

macro_rules! materials {
    ($($(#[doc = $doc:literal])+ $name:ident = $features:expr;)+) => {$(
        $(#[doc = $doc])+
        #[derive(Clone, Copy, Debug, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name;

        impl Variant for $name {
            const COMPILED: Features = $features;
        }

        impl Materials for $name {
            const NAME: &str = stringify!($name);
        }
    )+};
}

materials! {
    /// Metals and opaque dielectrics, with textures, alpha and emission. Their shading takes the fewest
    /// registers.
    Basic = Features::NONE;
    /// Every material of glTF. Tracing costs no more than with [`Basic`].
    Gltf = Features::LAYERS.with(Features::GLASS).with(Features::LOBES).with(Features::RICH_GLASS);
    /// Shader graphs as well, on materials and for the sky. Their interpreter slows tracing too.
    Graphs = Features::ALL;
}

arguments! {
    /// A packed scene, and where it lies in the world.
    pub struct ShiftedArg => Shifted {
        /// Its coordinates count from the origin.
        pub packed: tracer::SceneArg,
        /// A world position, as a sum of two.
        pub origin: Plain<[Vec3; 2]>,
    }
}

/// The host's side of a [`Scene`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct SceneArg<M = Gltf>(ShiftedArg, PhantomData<M>);

impl<M: Materials> SceneArg<M> {
    /// The argument for a scene with these features, if `M` has them.
    #[doc(hidden)]
    pub fn new(scene: ShiftedArg, features: Features) -> Option<Self> {
        Self::serves(features).then_some(Self(scene, PhantomData))
    }

    #[doc(hidden)]
    pub fn serves(features: Features) -> bool {
        M::COMPILED.contains(features)
    }
}

// SAFETY: the view and the spans are those of the argument that it wraps.
unsafe impl<M: Materials> Arg for SceneArg<M> {
    type View<'a> = Scene<'a, M>;

    const LAYOUT: u64 = mix_layout(ShiftedArg::LAYOUT, kernel_std::internal::hash_name(M::NAME));

    const NAMES: u64 = ShiftedArg::NAMES;

    #[inline(always)]
    unsafe fn view<'a>(self) -> Scene<'a, M> {
        // SAFETY: the caller vouches for the spans.
        Scene::new(unsafe { self.0.view() })
    }

    fn describe(text: &mut dyn core::fmt::Write) {
        ShiftedArg::describe(text);
    }

    fn spans(&self, visit: &mut dyn FnMut(SpanUse)) {
        self.0.spans(visit);
    }
}

/// A scene on the device that runs the kernel.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a, M = Gltf> {
    pub(crate) packed: tracer::Scene<'a>,
    origin: [Vec3; 2],
    materials: PhantomData<M>,
}

impl<'a, M> Scene<'a, M> {
    /// The caller has made sure that `M` has the scene's features.
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(Shifted { packed, origin }: Shifted<'a>) -> Self {
        Self { packed, origin, materials: PhantomData }
    }

    /// A point in the packed scene's coordinates.
    #[inline(always)]
    pub(crate) fn shift(&self, Point { anchor: [coarse, fine], offset }: Point) -> Vec3 {
        (coarse - self.origin[0]) + (fine - self.origin[1]) + offset
    }

    /// The other way. Shifting the result gives back the same coordinates.
    #[inline(always)]
    pub(crate) fn unshift(&self, offset: Vec3) -> Point {
        Point { anchor: self.origin, offset }
    }
}
