//! A kernel in its variants, and the one rule that picks among them.

#[cfg(not(target_arch = "nvptx64"))]
use kernel_std::{Kernel, RawKernel};
use tracer::Features;

/// The sets of features that variants are compiled with, besides the empty one. A variant's entry
/// has the set's name after that of its kernel.
pub(crate) mod sets {
    use super::Features;

    /// Glass, clearcoats and unlit materials.
    pub const LAYERED: Features = Features::LAYERS.with(Features::GLASS);
    /// Every material of glTF.
    pub const ALL_LOBES: Features = LAYERED.with(Features::LOBES);
    /// Graphs, on plain materials and for the sky.
    pub const GRAPHS: Features = Features::MATERIAL_GRAPHS
        .with(Features::ALPHA_GRAPHS)
        .with(Features::NORMAL_GRAPHS)
        .with(Features::SKY_GRAPH);
    /// Everything.
    pub const EXTENDED: Features = Features::ALL;
}

/// The variants of one kernel, whose arguments are the tuple `A`.
#[cfg(not(target_arch = "nvptx64"))]
#[derive(Debug)]
pub struct Family<A: 'static> {
    /// The features that the kernel's code depends on.
    uses: Features,
    /// Each with the features that it has, the plainest first.
    variants: &'static [(Features, &'static Kernel<A>)],
}

#[cfg(not(target_arch = "nvptx64"))]
impl<A> Family<A> {
    pub(crate) const fn new(
        uses: Features,
        variants: &'static [(Features, &'static Kernel<A>)],
    ) -> Self {
        assert!(variants[variants.len() - 1].0.contains(uses), "the last variant lacks a feature");
        Self { uses, variants }
    }

    /// The plainest variant that is right for a scene with these features.
    pub fn pick(&self, scene: Features) -> &'static Kernel<A> {
        let needed = scene.among(self.uses);
        let fitting = self.variants.iter().find(|(features, _)| features.contains(needed));
        fitting.expect("the last variant has every feature that the kernel uses").1
    }

    pub(crate) fn raw(&self) -> impl Iterator<Item = &'static RawKernel> {
        self.variants.iter().map(|(_, kernel)| kernel.raw())
    }
}

/// Like [`kernel!`](kernel_std::kernel), for a kernel that depends on a scene's features. It declares
/// a [`Family`], and an entry for each variant. In the body, `F` is the [`tracer::Variant`].
///
/// `#[uses(..)]` names the features that the body asks about; the build fails if it asks about
/// another. `#[registers(..)]` has the limit of the plain variant, and then each further variant as
/// one of the [`sets`] with its limit. 0 is no limit.
macro_rules! family {
    (
        $(#[doc = $doc:literal])+
        #[uses $uses:tt]
        #[registers($plain:literal $(, $set:ident: $registers:literal)+)]
        pub static $name:ident = |$grid:ident $(, $arg:ident: $type:ty)+| $body:block;
    ) => {
        family! {
            @each [$(#[doc = $doc])+] $name ($($type,)+) $uses
            (|$grid $(, $arg: $type)+| $body)
            [tracer::Features::NONE, "", $plain]
            $([$crate::family::sets::$set, concat!("_", stringify!($set)), $registers])+
        }
    };
    (
        @each [$($doc:tt)+] $name:ident $args:tt $uses:tt $closure:tt
        $([$features:expr, $suffix:expr, $registers:literal])+
    ) => {
        $($doc)+
        #[cfg(not(target_arch = "nvptx64"))]
        pub static $name: $crate::Family<$args> = $crate::Family::new(
            family!(@set $uses),
            &[$(($features, {
                family!(@entry $name $uses $closure $features, $suffix, $registers);
                &$name
            })),+],
        );

        $(
            #[cfg(target_arch = "nvptx64")]
            const _: () = {
                family!(@entry $name $uses $closure $features, $suffix, $registers);
            };
        )+
    };
    (@entry $name:ident $uses:tt ($($closure:tt)+) $features:expr, $suffix:expr, $registers:literal) => {
        #[derive(Clone, Copy)]
        struct F;

        impl tracer::Variant for F {
            const COMPILED: tracer::Features = $features;
            const USED: tracer::Features = family!(@set $uses);
        }

        kernel_std::kernel! {
            #[registers($registers)]
            #[suffix($suffix)]
            static $name = $($closure)+;
        }
    };
    (@set ($($feature:ident),+)) => {
        tracer::Features::NONE$(.with(tracer::Features::$feature))+
    };
}

/// Makes the kernels of a folder's modules its own, and lists them for [`kernels`](crate::kernels).
macro_rules! export {
    (
        kernels { $($module:ident::$kernel:ident),* $(,)? }
        families { $($family_module:ident::$family:ident),* $(,)? }
    ) => {
        $(#[cfg(not(target_arch = "nvptx64"))] pub use self::$module::$kernel;)*
        $(#[cfg(not(target_arch = "nvptx64"))] pub use self::$family_module::$family;)*

        #[cfg(not(target_arch = "nvptx64"))]
        pub(crate) fn kernels() -> impl Iterator<Item = &'static kernel_std::RawKernel> {
            [$($kernel.raw()),*].into_iter()$(.chain($family.raw()))*
        }
    };
}

#[cfg(test)]
mod tests {
    use tracer::Features;

    use crate::bake::AMBIENT_OCCLUSION;
    use crate::stages::{INTERSECT, SHADE_SURFACE};

    #[test]
    fn a_scene_gets_the_plainest_variant_that_has_what_the_kernel_uses() {
        let names = |features| {
            let intersect = INTERSECT.pick(features).raw().name();
            let occlusion = AMBIENT_OCCLUSION.pick(features).raw().name();
            [intersect, SHADE_SURFACE.pick(features).raw().name(), occlusion]
        };
        assert_eq!(names(Features::NONE), ["INTERSECT", "SHADE_SURFACE", "AMBIENT_OCCLUSION"]);
        assert_eq!(
            names(Features::LAYERS),
            ["INTERSECT", "SHADE_SURFACE_LAYERED", "AMBIENT_OCCLUSION"]
        );
        assert_eq!(
            names(Features::MATERIAL_GRAPHS.with(Features::NORMAL_GRAPHS)),
            ["INTERSECT", "SHADE_SURFACE_GRAPHS", "AMBIENT_OCCLUSION_EXTENDED"]
        );
        assert_eq!(names(Features::ALL)[0], "INTERSECT_EXTENDED");
    }
}
