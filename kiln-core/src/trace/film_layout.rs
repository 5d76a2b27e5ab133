//! Which sums a film keeps for each pixel, and where.

/// Four floats of a pixel's sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Plane {
    /// Radiance, and the number of samples.
    Combined,
    /// The base colour at the first hit, and the number of samples that had a hit.
    Albedo,
    /// The shading normal at the first hit, and its distance.
    NormalAndDepth,
    /// What shows of the background, directly and through a shadow catcher.
    Behind,
    /// The light that the catcher loses, and what it would get in the open.
    Shadow,
    /// For a denoiser, the colour of the first rough surface, through any mirrors and glass.
    GuideAlbedo,
    /// The shading normal there, and the length of the way.
    GuideNormal,
    /// The mean at the last level of [adaptive sampling](kernels_ptx::film::noise), and the number of samples.
    Mean,
    /// The variance of a sample at that level, and the level.
    Variance,
}

impl Plane {
    /// The planes that the kernels write whenever they write this one, itself included.
    fn written_with(self) -> &'static [Self] {
        match self {
            Self::Combined => &[Self::Combined],
            Self::Albedo | Self::NormalAndDepth => {
                &[Self::Combined, Self::Albedo, Self::NormalAndDepth]
            }
            Self::Behind => &[Self::Combined, Self::Behind],
            Self::Shadow => &[Self::Combined, Self::Behind, Self::Shadow],
            Self::GuideAlbedo | Self::GuideNormal => {
                &[Self::Combined, Self::GuideAlbedo, Self::GuideNormal]
            }
            Self::Mean | Self::Variance => &[Self::Combined, Self::Mean, Self::Variance],
        }
    }
}

/// The planes of a film, in the order of [`Plane`]. Checkpoints and parts store sums in this layout,
/// so their order never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FilmLayout {
    /// A bit for each plane that is there.
    present: u32,
}

impl FilmLayout {
    /// A sum and a count alone.
    pub(crate) const PLAIN: Self = Self { present: 1 << Plane::Combined as u32 };

    /// The smallest layout that has these planes.
    pub(crate) fn with(planes: impl IntoIterator<Item = Plane>) -> Self {
        let planes = planes.into_iter().flat_map(Plane::written_with);
        Self { present: planes.fold(0, |present, &plane| present | 1 << plane as u32) }
    }

    /// The index of a plane among those of a pixel, if the film has it.
    pub(crate) fn offset(self, plane: Plane) -> Option<u32> {
        let bit = 1 << plane as u32;
        (self.present & bit != 0).then(|| (self.present & (bit - 1)).count_ones())
    }

    pub(crate) fn planes(self) -> u32 {
        self.present.count_ones()
    }

    /// Whether the noise of its pixels is measured.
    pub(crate) fn is_measured(self) -> bool {
        self.offset(Plane::Mean).is_some()
    }

    /// The planes that a sample has a value for, which come first.
    pub(crate) fn sampled_planes(self) -> u32 {
        self.offset(Plane::Mean).unwrap_or(self.planes())
    }

    pub(crate) fn pixel_floats(self) -> u32 {
        4 * self.planes()
    }

    pub(crate) fn pixel_bytes(self) -> u64 {
        u64::from(self.pixel_floats()) * size_of::<f32>() as u64
    }
}

#[cfg(test)]
mod tests {
    use kernels_ptx::stages::plane;

    use super::*;

    #[test]
    fn each_plane_lies_where_the_kernels_write_it() {
        for (name, offset, planes) in [
            (Plane::Combined, plane::COMBINED, 1),
            (Plane::Albedo, plane::ALBEDO, plane::ALL),
            (Plane::NormalAndDepth, plane::NORMAL_AND_DEPTH, plane::ALL),
        ] {
            let layout = FilmLayout::with([name]);
            assert_eq!((layout.offset(name), layout.planes()), (Some(offset), planes));
        }
        assert_eq!(FilmLayout::with([Plane::Combined]).offset(Plane::Albedo), None);
        let all = FilmLayout::with([Plane::Albedo, Plane::GuideAlbedo, Plane::Variance]);
        assert_eq!(all.offset(Plane::GuideAlbedo), Some(all.sampled_planes() - plane::GUIDES));
        assert_eq!(all.sampled_planes(), all.planes() - kernels_ptx::film::noise::PLANES);
    }
}
