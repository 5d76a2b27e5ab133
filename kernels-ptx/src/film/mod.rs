//! The film: running sums of samples, and the pixels that they make.

pub mod convert;
mod look;
pub mod matte;
pub mod noise;
mod sum;

pub use convert::CoarseArg;
pub use look::Look;
pub(crate) use sum::add_sample;

export! {
    kernels { convert::CONVERT_FILM, matte::STAGE_SHADOWS, matte::APPLY_MATTE, noise::SELECT_NOISY, noise::COUNT_SAMPLES }
    families {}
}
