//! From a render's sums to its pictures, on the host.

use std::borrow::Cow;

use kernel_std::Tile;
use serde::{Deserialize, Serialize};

use super::pass::RenderPass;
use super::settings::RenderSettings;
use crate::Picture;
use crate::job::kind::Sums;
use crate::limits::check_size;

/// All that it takes to make pictures of a render's sums. Part 0 stores it as JSON.
#[derive(Serialize, Deserialize)]
pub(super) struct RenderFinishing {
    /// That of the region.
    size: [u32; 2],
    passes: Vec<String>,
}

/// The pictures of a merge, unless the sums and the finishing data do not agree.
pub(crate) fn finish_stored(data: &[u8], sums: Vec<Sums>) -> Option<Vec<Picture>> {
    serde_json::from_slice::<RenderFinishing>(data).ok()?.finish(sums)
}

impl RenderFinishing {
    pub(super) fn new(settings: &RenderSettings) -> Self {
        let Tile { width, height, .. } = settings.tile();
        let passes = settings.passes.iter().map(|pass| pass.name().into()).collect();
        Self { size: [width, height], passes }
    }

    pub(super) fn finish(&self, sums: Vec<Sums>) -> Option<Vec<Picture>> {
        let named = |name: &String| RenderPass::ALL.iter().copied().find(|p| p.name() == name);
        let passes: Vec<RenderPass> = self.passes.iter().map(named).collect::<Option<_>>()?;
        let layout = RenderPass::layout(&passes);
        let [sums] = <[Sums; 1]>::try_from(sums).ok()?;
        check_size(self.size).ok()?;
        if sums.len() != self.size[0] as usize * self.size[1] as usize * layout.planes() as usize {
            return None;
        }
        let (last, others) = passes.split_last()?;
        let picture = |pass: &RenderPass| pass.picture(self.size, layout, Cow::Borrowed(&sums));
        let mut pictures: Vec<Picture> = others.iter().map(picture).collect();
        pictures.push(last.picture(self.size, layout, Cow::Owned(sums)));
        Some(pictures)
    }
}
