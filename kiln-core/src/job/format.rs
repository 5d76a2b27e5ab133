//! The file of a checkpoint or a part. `docs/jobs.md` defines it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::num::NonZeroU32;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::NUMERICS_VERSION;
use super::accumulator::{Accumulator, LayerSums, Run, coalesce, untouched};
use super::kind::{FinishingData, Identity, Layer, SCENE_DETAILS};
use super::part::Part;
use crate::{Error, OutputFile, Result, limits};

const VERSION: u32 = 1;
const PREFIX_BYTES: usize = 16;
const CHECKSUM_BYTES: u64 = 8;
const MAX_HEADER_BYTES: u32 = 64 << 20;
const MAX_PLANES: u32 = 16;

const _: () = assert!(cfg!(target_endian = "little"), "sums are stored as they lie in memory");

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Checkpoint,
    Part,
}

impl Role {
    fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Checkpoint => b"KILNCKPT",
            Self::Part => b"KILNPART",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Checkpoint => "checkpoint",
            Self::Part => "part",
        }
    }

    /// The error for a file of this role that cannot be used.
    pub(super) fn refuse(self, path: &Path, cause: impl std::fmt::Display) -> Error {
        let remedy = match self {
            Self::Checkpoint => "; name another checkpoint, or remove this one to start again",
            Self::Part => "",
        };
        let line = format!("{} {} {cause}{remedy}", self.name(), path.display());
        Error::Stored(scene::printable(&line))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) numerics: BTreeSet<u32>,
    pub(super) job: Identity,
    part: [u32; 2],
    layers: Vec<StoredLayer>,
    pub(super) dropped_samples: u64,
    pub(super) finishing_bytes: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredLayer {
    items: u32,
    planes: u32,
    samples: u32,
    /// Only a measured layer has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    grain: Option<NonZeroU32>,
    /// The first item, one past the last, and the samples that they have had.
    runs: Vec<[u32; 3]>,
}

impl Header {
    pub(super) fn layers(&self) -> Vec<Layer> {
        let layer = |&StoredLayer { items, planes, samples, grain, .. }: &_| Layer {
            items,
            planes,
            samples,
            grain: grain.map_or(1, u32::from),
        };
        self.layers.iter().map(layer).collect()
    }

    pub(super) fn runs(&self, layer: usize) -> impl Iterator<Item = Run> {
        let runs = self.layers[layer].runs.iter();
        runs.map(|&[start, end, samples]| Run { items: start..end, samples })
    }

    /// The first thing by which another job differs, as the end of a sentence.
    pub(super) fn difference(&self, job: &Identity, ignored: &[&str]) -> Option<String> {
        let mut names = ["kind", "scene", "size"]
            .into_iter()
            .chain(self.job.keys().chain(job.keys()).map(|name| &**name));
        let name = names.find(|&name| {
            let [own, other] = [&self.job, job].map(|job| job.get(name));
            let is_unknown = name == SCENE_DETAILS && own.and(other).is_none();
            own != other && !is_unknown && !ignored.contains(&name)
        })?;
        let [own, other] = [&self.job, job].map(|job| job.get(name).map_or("none", |value| value));
        Some(match name {
            "kind" => format!("is of a {own}, not a {other}"),
            "scene" | SCENE_DETAILS => "is of another scene or sky".into(),
            _ => format!("was made with {name} {own}, not {other}"),
        })
    }

    /// The part, and the bytes that follow the header, unless it contradicts itself.
    fn check(&self) -> Option<(Part, u64)> {
        let part = Part::new(self.part[0], self.part[1]).ok()?;
        let mut bytes = self.finishing_bytes.checked_add(CHECKSUM_BYTES)?;
        for (index, layer) in self.layers().into_iter().enumerate() {
            let blank = |items| Run { items, samples: 0 };
            let covered = coalesce(self.runs(index).map(|run| blank(run.items)));
            let is_sound = (1..=MAX_PLANES).contains(&layer.planes)
                && (1..=limits::SAMPLES).contains(&layer.samples)
                && self
                    .runs(index)
                    .all(|run| !run.items.is_empty() && run.samples <= layer.samples)
                && self.runs(index).all(|run| run.items.start.is_multiple_of(layer.grain))
                && self.runs(index).is_sorted_by_key(|run| run.items.start)
                && covered == untouched(layer, part);
            is_sound.then_some(())?;
            let items: usize = stored(self.runs(index)).map(|run| run.items.len()).sum();
            bytes = bytes.checked_add(items as u64 * u64::from(layer.planes) * 16)?;
        }
        Some((part, bytes))
    }
}

/// The runs whose sums a file holds.
fn stored(runs: impl Iterator<Item = Run>) -> impl Iterator<Item = Run> {
    runs.filter(|run| run.samples > 0)
}

/// The bytes of an accumulator's sums, as a file holds them.
pub(super) fn body(accumulator: &Accumulator) -> impl Iterator<Item = &[u8]> {
    accumulator.layers.iter().flat_map(|state| {
        let runs = stored(state.runs.iter().cloned());
        runs.map(|run| bytemuck::cast_slice(&state.sums[state.place(&run.items)]))
    })
}

/// Writes a file, whole or not at all.
pub(super) fn write(
    file: &OutputFile,
    role: Role,
    (job, part): (&Identity, Part),
    accumulator: &Accumulator,
    finishing: Option<FinishingData>,
) -> Result<()> {
    // It can be far larger than the sums, so it is never held: it is made once to be measured.
    let finishing = finishing.unwrap_or(Box::new(|_| Ok(())));
    let mut measured = Tally::new(io::sink());
    finishing(&mut measured).map_err(|cause| file.error(cause))?;
    let layer = |LayerSums { layer, runs, .. }: &LayerSums| {
        let runs = runs.iter().map(|run| [run.items.start, run.items.end, run.samples]).collect();
        let grain = NonZeroU32::new(layer.grain).filter(|_| layer.is_measured());
        StoredLayer {
            items: layer.items,
            planes: layer.planes,
            samples: layer.samples,
            grain,
            runs,
        }
    };
    let header = Header {
        numerics: accumulator.numerics.clone(),
        job: job.clone(),
        part: [part.index(), part.count()],
        layers: accumulator.layers.iter().map(layer).collect(),
        dropped_samples: accumulator.dropped_samples,
        finishing_bytes: measured.bytes,
    };
    file.write(|file| {
        let json = serde_json::to_vec(&header)?;
        let numbers = [VERSION, json.len() as u32].map(u32::to_le_bytes);
        let head = [role.magic(), numbers.as_flattened(), &json].concat();
        file.write_all(&head)?;
        file.write_all(&xxh3_64(&head).to_le_bytes())?;
        let mut rest = Tally::new(&mut *file);
        body(accumulator).try_for_each(|bytes| rest.write_all(bytes))?;
        finishing(&mut rest)?;
        let checksum = rest.hash.digest();
        file.write_all(&checksum.to_le_bytes())
    })
}

/// Counts and hashes what is written through it.
struct Tally<W> {
    to: W,
    bytes: u64,
    hash: Xxh3,
}

impl<W> Tally<W> {
    fn new(to: W) -> Self {
        Self { to, bytes: 0, hash: Xxh3::new() }
    }
}

impl<W: Write> Write for Tally<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.to.write(bytes)?;
        self.bytes += written as u64;
        self.hash.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}

/// A file whose header is sound, and which is as long as that says.
pub(super) struct Reader<'a> {
    path: &'a Path,
    role: Role,
    file: BufReader<File>,
    pub(super) header: Header,
    pub(super) part: Part,
}

impl<'a> Reader<'a> {
    pub(super) fn open(path: &'a Path, role: Role) -> Result<Self> {
        let open = || {
            // Opening a pipe would wait for its writer.
            if !fs::metadata(path)?.is_file() {
                return Err(Flaw::Other("is not a file".into()));
            }
            let file = File::open(path)?;
            let len = file.metadata()?.len();
            let mut file = BufReader::new(file);
            let head = read_head(&mut file, role, len)?;
            let header: Header = serde_json::from_slice(&head[PREFIX_BYTES..])
                .map_err(|_| Flaw::Damaged("its header is malformed"))?;
            let (part, rest) = header.check().ok_or(Flaw::Damaged("its header is unsound"))?;
            match (len - head.len() as u64 - CHECKSUM_BYTES).cmp(&rest) {
                std::cmp::Ordering::Less => Err(CUT_SHORT),
                std::cmp::Ordering::Equal => Ok(Self { path, role, file, header, part }),
                std::cmp::Ordering::Greater => Err(Flaw::Damaged("it goes on past its end")),
            }
        };
        open().map_err(|flaw| role.refuse(path, flaw))
    }

    pub(super) fn refuse(&self, cause: impl std::fmt::Display) -> Error {
        self.role.refuse(self.path, cause)
    }

    /// Reads the sums into layers of the header's shapes, and returns what finishing needs.
    pub(super) fn read(mut self, layers: &mut [LayerSums]) -> Result<Vec<u8>> {
        let mut read = || {
            let mut hash = Xxh3::new();
            let mut fill =
                |bytes: &mut [u8]| self.file.read_exact(bytes).map(|()| hash.update(bytes));
            for (index, state) in layers.iter_mut().enumerate() {
                for run in stored(self.header.runs(index)) {
                    let place = state.place(&run.items);
                    fill(bytemuck::cast_slice_mut(&mut state.sums[place]))?;
                }
            }
            let mut finishing = vec![0; self.header.finishing_bytes as usize];
            fill(&mut finishing)?;
            verify(&mut self.file, hash.digest()).map(|()| finishing)
        };
        read().map_err(|flaw| self.refuse(flaw))
    }
}

/// Warns that sums were made by other numerics than this release's.
pub(super) fn warn_of_numerics(what: impl std::fmt::Display, numerics: &BTreeSet<u32>) {
    if let Some(other) = numerics.iter().find(|&&version| version != NUMERICS_VERSION) {
        tracing::warn!(
            "{what} has samples of numerics version {other}, and this is version \
             {NUMERICS_VERSION}: the picture will be right, but not the bits of a plain run"
        );
    }
}

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
enum Flaw {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is damaged: {0}")]
    Damaged(&'static str),
    #[error("{0}")]
    Other(String),
}

const CUT_SHORT: Flaw = Flaw::Damaged("it is cut short");

/// Reads the prefix and the header of a file of `len` bytes, and verifies their checksum.
fn read_head(file: &mut impl Read, role: Role, len: u64) -> Result<Vec<u8>, Flaw> {
    let mut head = Vec::new();
    file.take(PREFIX_BYTES as u64).read_to_end(&mut head)?;
    if !head.starts_with(role.magic()) {
        let other =
            [Role::Checkpoint, Role::Part].into_iter().find(|r| head.starts_with(r.magic()));
        return Err(Flaw::Other(match other {
            Some(other) => format!("is a {}, not a {}", other.name(), role.name()),
            None if head.is_empty() => "is empty".into(),
            None => format!("is not a Kiln {}", role.name()),
        }));
    }
    let [version, json_bytes]: [u32; 2] =
        bytemuck::try_pod_read_unaligned(&head[8..]).map_err(|_| CUT_SHORT)?;
    if version != VERSION {
        return Err(Flaw::Other(format!(
            "has format version {version}, and this release of Kiln reads version {VERSION}"
        )));
    }
    if json_bytes > MAX_HEADER_BYTES {
        return Err(Flaw::Damaged("its header is too long"));
    }
    if PREFIX_BYTES as u64 + u64::from(json_bytes) + CHECKSUM_BYTES > len {
        return Err(CUT_SHORT);
    }
    file.take(json_bytes.into()).read_to_end(&mut head)?;
    verify(file, xxh3_64(&head)).map(|()| head)
}

fn verify(file: &mut impl Read, checksum: u64) -> Result<(), Flaw> {
    let mut stored = [0; CHECKSUM_BYTES as usize];
    file.read_exact(&mut stored)?;
    if stored == checksum.to_le_bytes() {
        Ok(())
    } else {
        Err(Flaw::Damaged("a checksum is wrong"))
    }
}
