//! From a render's sums to its pictures, on the host.

use std::borrow::Cow;

use kernel_std::Tile;
use serde::{Deserialize, Serialize};

use super::pass::RenderPass;
use super::settings::RenderSettings;
use crate::finish::picture::Window;
use crate::job::host_plan::HostNeeds;
use crate::job::kind::{Identity, Sums};
use crate::{Encoding, Picture, Result};

/// All that it takes to make pictures of a render's sums. Part 0 stores it as JSON.
#[derive(Serialize, Deserialize)]
pub(super) struct RenderFinishing {
    /// The region's width and height.
    size: [u32; 2],
    passes: Vec<String>,
}

/// The pictures of a merge, unless the sums and the finishing data do not agree.
pub(crate) fn finish_stored(
    job: &Identity,
    data: &[u8],
    sums: Vec<Sums>,
    encoding: Encoding,
) -> Option<Result<Vec<Picture>>> {
    let numbers = |name: &str, separator| -> Option<Vec<u32>> {
        job.get(name)?.split(separator).map(|number| number.parse().ok()).collect()
    };
    let finishing: RenderFinishing = serde_json::from_slice(data).ok()?;
    let size = numbers("size", 'x')?.try_into().ok()?;
    let region @ [_, _, width, height] = numbers("region", ',')?.try_into().ok()?;
    let settings = RenderSettings { size, region: Some(region), ..RenderSettings::default() };
    (settings.check().is_ok() && finishing.size == [width, height]).then_some(())?;
    let sums_bytes = sums.iter().map(|sums| size_of_val(&sums[..]) as u64).sum();
    let needs = HostNeeds { released: sums_bytes, ..finishing.host_needs(encoding)? };
    // Sums that do not fit the size are damage, and must not pass for a want of memory.
    (sums_bytes >= 16 * u64::from(width) * u64::from(height)).then_some(())?;
    needs.check().map(|()| finishing.finish(settings.window(), sums)).transpose()
}

impl RenderFinishing {
    pub(super) fn new(settings: &RenderSettings) -> Self {
        let Tile { width, height, .. } = settings.tile();
        let passes = settings.passes.iter().map(|pass| pass.name().into()).collect();
        Self { size: [width, height], passes }
    }

    fn passes(&self) -> Option<Vec<RenderPass>> {
        let named = |name: &String| RenderPass::ALL.iter().copied().find(|p| p.name() == name);
        self.passes.iter().map(named).collect()
    }

    /// What finishing and writing take of the host.
    pub(super) fn host_needs(&self, encoding: Encoding) -> Option<HostNeeds> {
        let passes = self.passes()?;
        let result = 16 * u64::from(self.size[0]) * u64::from(self.size[1]) * passes.len() as u64;
        let is_in_place = RenderPass::layout(&passes).planes() == 1;
        Some(HostNeeds {
            finishing: if is_in_place { 0 } else { result },
            result,
            encoding: encoding.bytes(self.size, 1),
            ..HostNeeds::default()
        })
    }

    pub(super) fn finish(&self, window: Window, sums: Vec<Sums>) -> Option<Vec<Picture>> {
        let passes = self.passes()?;
        let layout = RenderPass::layout(&passes);
        let [sums] = <[Sums; 1]>::try_from(sums).ok()?;
        if sums.len() != self.size[0] as usize * self.size[1] as usize * layout.planes() as usize {
            return None;
        }
        let (last, others) = passes.split_last()?;
        let picture = |pass: &RenderPass| {
            pass.picture(self.size, window, pass.pixels(layout, Cow::Borrowed(&sums)))
        };
        let mut pictures: Vec<Picture> = others.iter().map(picture).collect();
        pictures.push(last.picture(self.size, window, last.pixels(layout, Cow::Owned(sums))));
        Some(pictures)
    }
}
