//! Joins the sums of the parts of a job.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::accumulator::Accumulator;
use super::format::{self, Reader, Role};
use super::host_plan::HostNeeds;
use super::kind::{Identity, Sums};
use super::part::Part;
use crate::error::require;
use crate::{Error, Result};

/// The sums of a whole job, as its parts hold them.
pub(crate) struct Joined {
    pub(crate) job: Identity,
    pub(crate) sums: Vec<Sums>,
    pub(crate) finishing_data: Vec<u8>,
    pub(crate) dropped_samples: u64,
    /// The error to give if the finishing data turns out not to fit the sums.
    pub(crate) damaged: Error,
}

/// Reads all the parts of one job, in any order.
pub(crate) fn join(parts: &[impl AsRef<Path>]) -> Result<Joined> {
    require!(!parts.is_empty(), "a merge needs a part");
    let first = Reader::open(parts[0].as_ref(), Role::Part)?;
    let paths = in_order(&first, parts)?;

    // The parts cover each layer once and are as long as they say, so this is no more than they hold.
    let layers = first.header.layers();
    let sums = layers.iter().map(|layer| u64::from(layer.items) * layer.item_bytes()).sum();
    let finishing = open_like(&first, parts[0].as_ref(), paths[0])?.header.finishing_bytes;
    HostNeeds { sums, finishing, ..HostNeeds::default() }.check()?;
    let mut accumulator = Accumulator::new(&layers, Part::WHOLE)?;
    let mut finishing_data = None;
    let mut numerics = BTreeSet::new();
    let mut dropped_samples = 0u64;
    for path in &paths {
        let reader = open_like(&first, parts[0].as_ref(), path)?;
        numerics.extend(&reader.header.numerics);
        dropped_samples = dropped_samples.saturating_add(reader.header.dropped_samples);
        finishing_data.get_or_insert(reader.read(&mut accumulator.layers)?);
    }
    format::warn_of_numerics("a part", &numerics);
    Ok(Joined {
        job: first.header.job,
        sums: accumulator.into_sums(),
        finishing_data: finishing_data.unwrap_or_default(),
        dropped_samples,
        damaged: Role::Part.refuse(paths[0], "is damaged: its pictures are ill described"),
    })
}

/// Opens a finished part of the same job as `first`.
fn open_like<'a>(first: &Reader, first_path: &Path, path: &'a Path) -> Result<Reader<'a>> {
    let reader = Reader::open(path, Role::Part)?;
    let own = reader.header.layers();
    let other = first.header.layers();
    let samples = own.iter().zip(&other).find(|(own, other)| own.samples != other.samples);
    let count = first.part.count();
    let difference = reader
        .header
        .difference(&first.header.job, &[])
        .or_else(|| samples.map(|(a, b)| format!("has {} samples, not {}", a.samples, b.samples)))
        .or_else(|| (own != other).then(|| "has other pixels".into()))
        .or_else(|| {
            let own = reader.part.count();
            (own != count).then(|| format!("is one of {own} parts, not {count}"))
        });
    if let Some(difference) = difference {
        let first = first_path.display();
        return Err(reader.refuse(format!("is not of the same job as {first}: it {difference}")));
    }
    for (index, layer) in own.iter().enumerate() {
        if reader.header.runs(index).any(|run| run.samples != layer.samples) {
            return Err(reader.refuse("is damaged: it lacks samples"));
        }
    }
    Ok(reader)
}

/// The paths by their parts' numbers, if they hold each part of `first`'s job once.
fn in_order<'a>(first: &Reader, parts: &'a [impl AsRef<Path>]) -> Result<Vec<&'a Path>> {
    let mut paths = BTreeMap::new();
    for path in parts.iter().map(AsRef::as_ref) {
        let reader = open_like(first, parts[0].as_ref(), path)?;
        if let Some(other) = paths.insert(reader.part.index(), path) {
            let other = other.display();
            let part = reader.part;
            return Err(reader.refuse(format!("repeats {other}: both are part {part}")));
        }
    }
    let count = first.part.count();
    let mut missing = (0..count).filter(|index| !paths.contains_key(index));
    let named: Vec<String> = missing.by_ref().take(8).map(|i| format!("{i}/{count}")).collect();
    let named = named.join(", ");
    let more = missing.count();
    match count as usize - paths.len() {
        0 => Ok(paths.into_values().collect()),
        1 => Err(Error::Stored(format!("part {named} is missing; run it, and merge again"))),
        _ => {
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            Err(Error::Stored(format!(
                "parts {named}{more} are missing; run them, and merge again"
            )))
        }
    }
}
