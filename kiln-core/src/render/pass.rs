//! The passes of a render, and the planes of the film that each is made from.

use std::borrow::Cow;

use kernel_std::math::Vec3;
use kernels_ptx::film::convert::{mean, pass};
use kernels_ptx::film::matte::Matte;
use rayon::prelude::*;

use crate::finish::picture::{AlphaMode, Window};
use crate::trace::film_layout::{FilmLayout, Plane};
use crate::{Content, Picture};

/// A picture that a render can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RenderPass {
    /// Radiance. Alpha is 1, unless the [background](crate::Background) is transparent.
    Combined,
    /// The base colour of the first surface. Alpha is the share of samples that met one.
    Albedo,
    /// The world-space shading normal of that surface, from −1 to 1, with the same alpha.
    Normal,
    /// The distance to that surface along the ray, with the same alpha.
    Depth,
    /// The number of samples that each pixel has had, with alpha 1.
    Samples,
}

/// What the host knows of a pass.
pub(super) struct RenderPassInfo {
    name: &'static str,
    pub(super) content: Content,
    alpha: AlphaMode,
    pub(super) plane: Plane,
    /// Its number in the kernel that converts a film.
    pub(super) conversion: u32,
}

impl RenderPass {
    /// Every pass.
    pub const ALL: &[Self] =
        &[Self::Combined, Self::Albedo, Self::Normal, Self::Depth, Self::Samples];

    /// Its name on the command line and in files.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub(super) fn info(self) -> RenderPassInfo {
        let (name, content, plane, conversion) = match self {
            Self::Combined => ("combined", Content::Radiance, Plane::Combined, pass::COMBINED),
            Self::Albedo => ("albedo", Content::Color, Plane::Albedo, pass::ALBEDO),
            Self::Normal => ("normal", Content::SignedData, Plane::NormalAndDepth, pass::NORMAL),
            Self::Depth => ("depth", Content::Data, Plane::NormalAndDepth, pass::DEPTH),
            Self::Samples => ("samples", Content::Count, Plane::Combined, pass::SAMPLES),
        };
        let alpha = match self {
            Self::Combined | Self::Albedo | Self::Normal => AlphaMode::Premultiplied,
            Self::Depth | Self::Samples => AlphaMode::Straight,
        };
        RenderPassInfo { name, content, alpha, plane, conversion }
    }

    /// Its picture, of pixels that have been made from the sums.
    pub(super) fn picture(
        self,
        size: [u32; 2],
        window: Window,
        backdrop: Option<[f32; 3]>,
        pixels: Vec<[f32; 4]>,
    ) -> Picture {
        let RenderPassInfo { name, content, alpha, .. } = self.info();
        let mut picture = Picture::new(name, content, size, pixels);
        picture.alpha = alpha;
        picture.window = window;
        match backdrop {
            Some(color) if self == Self::Combined => picture.over(color),
            _ => picture,
        }
    }

    /// Its pixels from a film's sums, on the host, with the same bits as a device gives.
    pub(super) fn pixels(
        self,
        layout: FilmLayout,
        matte: Matte,
        sums: Cow<[[f32; 4]]>,
    ) -> Vec<[f32; 4]> {
        let conversion = self.info().conversion;
        let pixel = |sums: &[[f32; 4]]| {
            let rgba = mean(sums.as_flattened(), conversion, matte);
            // What `Look::LINEAR` comes to, without a fused multiply that the host may lack.
            (rgba.xyz() + Vec3::ZERO).extend(rgba.w).to_array()
        };
        let planes = layout.planes() as usize;
        match sums {
            // Where a pixel's sums are no larger than the pixel, it takes their place.
            Cow::Owned(mut sums) if planes == 1 => {
                sums.par_iter_mut().with_min_len(1 << 14).for_each(|sum| *sum = pixel(&[*sum]));
                sums
            }
            _ => sums.par_chunks_exact(planes).with_min_len(1 << 14).map(pixel).collect(),
        }
    }
}
