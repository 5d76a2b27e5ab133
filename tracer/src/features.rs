//! What a scene needs of the kernels, and what a kernel is compiled with.
//!
//! A feature costs registers and the driver's time even where no ray meets it, so a kernel comes in
//! variants, and a scene gets the plainest that has what it needs. Every variant that has a scene's
//! features gives the same bits for it.

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(u32);

impl Features {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// The features of either set.
    #[must_use]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The features of both sets.
    #[must_use]
    pub const fn among(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether it has every feature of the other set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

macro_rules! features {
    ($($(#[doc = $doc:literal])+ $name:ident,)+) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit {
            $($name,)+
        }

        impl Features {
            $($(#[doc = $doc])+ pub const $name: Self = Self(1 << Bit::$name as u32);)+

            /// Every feature.
            pub const ALL: Self = Self($(Self::$name.0)|+);
        }

        /// The features that some code is compiled with. Behind `if F::FEATURE`, code that a variant
        /// lacks never reaches the optimiser.
        pub trait Variant: Copy + 'static {
            /// The features that it has.
            const COMPILED: Features;
            /// The features that its code may ask about. Asking about another fails the build, so
            /// whoever picks a variant by this set cannot lose a feature that the code depends on.
            const USED: Features = Features::ALL;

            $(
                $(#[doc = $doc])+
                const $name: bool = {
                    assert!(
                        Self::USED.contains(Features::$name),
                        concat!("a kernel depends on ", stringify!($name), ", which its `uses` lacks")
                    );
                    Self::COMPILED.contains(Features::$name)
                };
            )+
        }
    };
}

features! {
    /// A material has a clearcoat, or is unlit.
    LAYERS,
    /// A material has transmission, or a volume that light gets into.
    GLASS,
    /// A material has sheen, anisotropy, iridescence, dispersion or diffuse transmission.
    LOBES,
    /// A material that shadow rays pass has one of those, or a graph.
    RICH_GLASS,
    /// A graph drives an input of a material.
    MATERIAL_GRAPHS,
    /// A graph decides where a surface has holes.
    ALPHA_GRAPHS,
    /// A graph gives a shading normal.
    NORMAL_GRAPHS,
    /// A graph gives the sky.
    SKY_GRAPH,
    /// A render has a shadow catcher. Its settings ask for this, and no scene does.
    CATCHER,
}

/// The variant with no feature.
#[derive(Clone, Copy, Debug)]
pub struct Plain;

impl Variant for Plain {
    const COMPILED: Features = Features::NONE;
}

/// The variant with every feature, which serves any scene.
#[derive(Clone, Copy, Debug)]
pub struct Full;

impl Variant for Full {
    const COMPILED: Features = Features::ALL;
}

/// Runs some code as a real call if `is_call`, which must be a constant, and otherwise in place.
///
/// The driver's time to compile a function grows with about the square of its length. So the variants
/// with the most code keep their largest parts apart, and hold one copy of each.
#[inline(always)]
pub(crate) fn outlined<T>(is_call: bool, body: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn call<T>(body: impl FnOnce() -> T) -> T {
        kernel_std::subroutine(body)
    }
    if is_call { call(body) } else { body() }
}
