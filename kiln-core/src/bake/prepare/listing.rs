//! Counts all the records of a bake, and keeps those that this run will trace.

use rayon::prelude::*;

use super::layout::{Counts, Layout};
use super::strips::Strips;
use crate::Result;
use crate::job::kind::Scope;
use crate::job::part::Part;

/// Strips are joined in this many batches, so that few of them are held twice.
const BATCHES: usize = 8;

/// The records of a bake.
#[derive(Debug)]
pub(crate) struct Listing {
    /// Of the whole bake.
    pub(crate) counts: Counts,
    /// All the records, or the strips that a part's lie in, or none for a plan.
    pub(crate) layout: Layout,
    /// The bytes that the layout of a planned job would take.
    pub(crate) unmade_bytes: u64,
    /// For each strip of a part, its first record in the whole bake and in `layout`.
    starts: Vec<[u32; 2]>,
}

impl Listing {
    pub(super) fn whole(layout: Layout) -> Self {
        Self { counts: layout.counts(), layout, unmade_bytes: 0, starts: vec![[0, 0]] }
    }

    /// A part's records depend on the grain, of which each layer has one.
    pub(super) fn rasterise(strips: &Strips, scope: Scope, grains: &[u32]) -> Result<Self> {
        if scope == Scope::Run(Part::WHOLE) {
            return Ok(Self::whole(join(strips, (0..strips.len()).collect())?));
        }
        // Only the count of all records tells which are a part's.
        let each: Vec<Counts> = strips.map(0..strips.len(), |strip| strip.counts()).collect();
        let counts = each.iter().copied().fold(Counts::default(), Counts::and);
        let (Scope::Run(part) | Scope::Plan(part)) = scope;
        let bands: Vec<_> =
            grains.iter().flat_map(|&grain| part.share(counts.records, grain)).collect();
        let mut own = Vec::new();
        let mut starts = Vec::new();
        let mut kept = Counts::default();
        let mut first = 0;
        for (index, &strip) in each.iter().enumerate() {
            let end = first + strip.records;
            if bands.iter().any(|band| band.start.max(first) < band.end.min(end)) {
                own.push(index);
                starts.push([first, kept.records]);
                kept = kept.and(strip);
            }
            first = end;
        }
        Ok(match scope {
            Scope::Run(_) => Self { counts, layout: join(strips, own)?, unmade_bytes: 0, starts },
            Scope::Plan(_) => Self {
                counts,
                layout: Layout::default(),
                unmade_bytes: kept.bytes() + kept.bytes() / BATCHES as u64,
                starts,
            },
        })
    }

    /// Where `layout` has a record that this run traces. Those after it in its band follow it there.
    pub(crate) fn place(&self, record: u32) -> u32 {
        let [first, place] = self.starts[self.starts.partition_point(|it| it[0] <= record) - 1];
        place + (record - first)
    }
}

fn join(strips: &Strips, which: Vec<usize>) -> Result<Layout> {
    let keep = |strip: Layout| scene::host::claim(strip.counts().bytes()).map(|_| strip);
    let mut layout = Layout::default();
    for batch in which.chunks(which.len().div_ceil(BATCHES).max(rayon::current_num_threads())) {
        let drawn: Result<Vec<Layout>, _> = strips.map(batch.to_vec(), keep).collect();
        layout.append(&drawn?)?;
    }
    Ok(layout)
}
