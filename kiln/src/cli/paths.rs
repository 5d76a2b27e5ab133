//! Keeps a command from writing over anything that it reads, or two things to one file.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use kiln::{Error, Result};
use scene::printable;

use crate::terminal::say;

/// The longest chain of symbolic links to follow. No system follows more.
const MOST_LINKS: usize = 64;

/// The files of a command. It checks them twice: as the flags name them, so that a slip is refused
/// at once, and again when loading has shown which further files the inputs lead to.
#[derive(Default)]
pub struct Paths {
    /// The glTF file that it works on. A GLB may take its place, since that keeps all of it.
    pub scene: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub outputs: Vec<PathBuf>,
    /// The output that is the scene with changes.
    pub new_scene: Option<PathBuf>,
}

impl Paths {
    pub fn add_inputs(&mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) {
        self.inputs.extend(files.into_iter().map(Into::into));
    }

    pub fn check(&self) -> Result<()> {
        let mut inputs: HashSet<_> =
            self.inputs.iter().chain(&self.scene).filter_map(|path| FileId::of(path)).collect();
        let [scene, new_scene] =
            [&self.scene, &self.new_scene].map(|path| path.as_deref().and_then(FileId::of));
        if let Some(replaced) = scene.filter(|scene| Some(scene) == new_scene.as_ref()) {
            inputs.remove(&replaced);
        }
        let mut written = HashSet::new();
        for path in self.all_outputs() {
            let Some(file) = FileId::of(path) else { continue };
            let name = printable(&path.to_string_lossy());
            if inputs.contains(&file) {
                return Err(Error::Settings(format!("{name} is both an input and an output")));
            }
            if !written.insert(file) {
                return Err(Error::Settings(format!("two outputs are one file, {name}")));
            }
        }
        Ok(())
    }

    /// The second check, once all inputs are known and the outputs' names are filled in. A word
    /// that is still in braces then is most likely a slip, and gets a warning.
    pub fn check_finally(&self) -> Result<()> {
        self.check()?;
        let mut seen = BTreeSet::new();
        for name in self.all_outputs().filter_map(|path| path.file_name()) {
            let name = printable(&name.to_string_lossy());
            let words = name.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
            for word in words.filter(|word| seen.insert(word.to_string())) {
                say(format_args!(
                    "warning: {{{word}}} stays as it is in the name {name}; Kiln fills in {{pass}} \
                     for the pictures of -o, {{name}} for a preview, {{frame}} for a sequence, and \
                     {{udim}}, {{material}} or {{object}} for a bake's pictures and mask"
                ));
            }
        }
        Ok(())
    }

    fn all_outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.outputs.iter().chain(&self.new_scene)
    }
}

/// The same for every way to name one file.
#[derive(PartialEq, Eq, Hash)]
enum FileId {
    /// The device and inode, which also see through mounts and file systems that ignore letter case.
    #[cfg(unix)]
    Inode(u64, u64),
    /// The canonical path that it has or will have.
    Path(PathBuf),
}

impl FileId {
    /// A pipe or a device has none, and nor has a file in a missing folder.
    fn of(path: &Path) -> Option<Self> {
        match fs::metadata(path) {
            Ok(metadata) if !metadata.is_file() => None,
            #[cfg(unix)]
            Ok(metadata) => {
                use std::os::unix::fs::MetadataExt;
                Some(Self::Inode(metadata.dev(), metadata.ino()))
            }
            #[cfg(not(unix))]
            Ok(_) => fs::canonicalize(path).ok().map(Self::Path),
            Err(_) => {
                // A link to a file that is not there yet is written through.
                let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
                let links = std::iter::successors(std::path::absolute(path).ok(), follow);
                let path = links.take(MOST_LINKS).last()?;
                Some(Self::Path(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?)))
            }
        }
    }
}
