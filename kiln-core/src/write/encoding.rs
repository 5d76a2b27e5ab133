//! The memory that it takes to turn pictures into files.

use scene::Scene;

/// The kind of file that a job's result will be written to, so that its [plan](crate::HostPlan)
/// leaves room for that. It changes no result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// OpenEXR, which is written a few rows at a time.
    #[default]
    Exr,
    /// PNG, JPEG or WebP, which are made in memory.
    Png {
        /// Whether it has 16 bits for each channel.
        deep: bool,
    },
    /// The scene's file with the result in it, which is made in memory too.
    Glb {
        /// Whether its new maps have 16 bits for each channel.
        deep: bool,
        /// The size of the scene's file, with its buffers and images.
        source_bytes: u64,
    },
}

impl Encoding {
    /// The most bytes in use while this many pictures of a size are written at once.
    pub(crate) fn bytes(self, [width, height]: [u32; 2], at_once: u64) -> u64 {
        let pixels = u64::from(width) * u64::from(height);
        // The codes, and the same compressed. Noise keeps three channels of the four from shrinking.
        let png = |deep: bool| pixels * if deep { 8 + 6 } else { 4 + 3 };
        match self {
            Self::Exr => {
                // Each thread has a block of 16 rows, as it is, filtered and compressed, and one that is done.
                let rows = 16 * rayon::current_num_threads() as u64;
                at_once * 4 * 16 * u64::from(width) * rows.min(height.into())
            }
            Self::Png { deep } => at_once * png(deep),
            // A map is first copied, to fill in its gaps. The scene is read, edited and joined.
            Self::Glb { deep, .. } => (16 * pixels + png(deep)).max(self.source_copies()),
        }
    }

    /// About what a GLB's JSON takes as a tree, once the scene has gained this many primitives.
    pub(crate) fn document_bytes(self, scene: &Scene, new_primitives: usize) -> u64 {
        // Each JSON object takes most of a KiB, and a primitive has a dozen with its accessors and views.
        let primitives: usize = scene.meshes.iter().map(|mesh| mesh.primitives.len()).sum();
        let kib = 12 * (primitives + new_primitives)
            + 2 * scene.instances.len()
            + 6 * scene.materials.len();
        if matches!(self, Self::Glb { .. }) { (kib as u64) << 10 } else { 0 }
    }

    /// What the copies of the scene's file take.
    pub(crate) fn source_copies(self) -> u64 {
        match self {
            Self::Glb { source_bytes, .. } => source_bytes.saturating_mul(3),
            _ => 0,
        }
    }
}
