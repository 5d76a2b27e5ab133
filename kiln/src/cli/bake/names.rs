//! The words in an output's name that stand for one of a pass's several pictures.

use std::path::{Path, PathBuf};

use kiln::{BakeTarget, Error, ImageFile, Result};

/// A word, and the target that it asks for.
#[derive(Clone, Copy, PartialEq)]
pub struct Tiles {
    pub word: &'static str,
    pub target: BakeTarget,
    /// What the pictures are, in a message.
    pub kind: &'static str,
}

const ALL: [Tiles; 3] = [
    Tiles { word: "{udim}", target: BakeTarget::Udim, kind: "UDIM tiles" },
    Tiles { word: "{material}", target: BakeTarget::Materials, kind: "a set for each material" },
    Tiles { word: "{object}", target: BakeTarget::Objects, kind: "a set for each object" },
];

impl Tiles {
    pub fn of(target: BakeTarget) -> Option<Self> {
        ALL.into_iter().find(|it| it.target == target)
    }

    /// The word that a file's name has, if any.
    pub fn in_name(path: &Path) -> Result<Option<Self>> {
        let refuse = |cause: String| Err(Error::Settings(cause));
        if let Some(Self { word, .. }) = path.parent().and_then(|folder| words(folder).next()) {
            return refuse(format!("{word} belongs in a file's name, not in a folder's"));
        }
        match words(path).collect::<Vec<_>>()[..] {
            [one, other, ..] => {
                refuse(format!("a name takes {} or {}, not both", one.word, other.word))
            }
            ref found => Ok(found.first().copied()),
        }
    }
}

fn words(path: &Path) -> impl Iterator<Item = Tiles> {
    ALL.into_iter().filter(move |it| path.to_str().is_some_and(|path| path.contains(it.word)))
}

pub fn has_sets(target: BakeTarget) -> bool {
    matches!(target, BakeTarget::Materials | BakeTarget::Objects)
}

pub fn is_pattern(path: &Path) -> bool {
    words(path).next().is_some()
}

/// What takes the word's place for each picture: the name of its set, or else the number of its tile.
pub fn labels(tiles: &[u32], sets: &[String]) -> Vec<String> {
    if sets.is_empty() { tiles.iter().map(u32::to_string).collect() } else { sets.into() }
}

/// The file of the picture that has this label, found to be writable.
pub fn fill(pattern: &ImageFile, label: &str) -> Result<ImageFile> {
    let path = pattern.path();
    match words(path).next().zip(path.to_str()) {
        Some((tiles, path)) => ImageFile::new(PathBuf::from(path.replace(tiles.word, label))),
        None => Ok(pattern.clone()),
    }
}
