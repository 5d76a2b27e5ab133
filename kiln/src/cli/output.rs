//! The flags that say where pictures go.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use kiln::{Display, Encoding, Error, ImageFile, OutputFile, Result, Stats};

use crate::parse;
use crate::paths::Paths;
use crate::terminal::say;

/// The errors that are printed, of outputs that all failed alike on a full disk.
const MOST_ERRORS: usize = 8;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct OutputArgs {
    /// A .png, .jpg, .webp or .exr (linear float); {pass} in it stands for the pass
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Width and height, or one number for both
    #[arg(long, value_name = "WxH|N", default_value = "512x512", value_parser = parse::size)]
    pub size: [u32; 2],
    /// Bits for each channel of a PNG [default: 8]
    #[arg(long, value_name = "BITS", value_parser = parse::one_of([("8", false), ("16", true)]))]
    pub png_bits: Option<bool>,
    /// Give an EXR half floats, which take half the room
    #[arg(long)]
    pub half: bool,
    /// The quality of a JPEG, from 1 to 100 [default: 92]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=100))]
    pub quality: Option<u8>,
    /// Write the job's figures and digest as JSON
    #[arg(long, value_name = "FILE.json")]
    pub stats: Option<PathBuf>,
}

impl OutputArgs {
    pub fn ends_in(&self, ending: &str) -> bool {
        self.output.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
    }

    fn pattern(&self) -> Option<&str> {
        self.output.to_str().filter(|path| path.contains("{pass}"))
    }

    /// Whether each pass has a file of its own.
    pub fn names_passes(&self) -> bool {
        self.pattern().is_some()
    }

    /// The same flags, with a word in braces filled in.
    pub fn filled(&self, word: &str, value: &str) -> Self {
        let stats = self.stats.as_deref().map(|path| fill(path, word, value));
        Self { output: fill(&self.output, word, value), stats, ..self.clone() }
    }

    /// Whether a flag says how pictures are stored.
    pub fn has_format(&self) -> bool {
        self.png_bits.is_some() || self.half || self.quality.is_some()
    }

    fn path(&self, pass: &str) -> PathBuf {
        self.pattern().map_or(self.output.clone(), |path| path.replace("{pass}", pass).into())
    }

    /// The files that the flags name for some passes.
    pub fn paths(&self, passes: &[&str]) -> Paths {
        let mut paths = Paths::default();
        let passes = passes.iter().take(if self.pattern().is_some() { usize::MAX } else { 1 });
        paths.outputs.extend(passes.map(|pass| self.path(pass)));
        paths.new_scene = paths.outputs.pop_if(|_| self.ends_in("glb"));
        paths.outputs.extend(self.stats.clone());
        paths
    }

    /// The file of each of some passes, found to be writable.
    pub fn images(&self, passes: &[&str]) -> Result<Vec<ImageFile>> {
        if passes.len() > 1 && self.pattern().is_none() {
            return Err(Error::Settings("several passes need {pass} in the output's name".into()));
        }
        let files: Vec<ImageFile> =
            passes.iter().map(|pass| ImageFile::new(self.path(pass))).collect::<Result<_>>()?;
        for file in &files {
            let misplaced = [
                (self.png_bits.is_some() && !file.is_png(), "--png-bits is for a PNG"),
                (self.half && !file.is_exr(), "--half is for an EXR"),
                (self.quality.is_some() && !file.is_jpeg(), "--quality is for a JPEG"),
            ];
            if let Some((_, rule)) = misplaced.into_iter().find(|&(is_misplaced, _)| is_misplaced) {
                return Err(Error::Settings(rule.into()));
            }
            file.check_size(self.size)?;
        }
        Ok(files)
    }

    pub fn display(&self) -> Display {
        let mut display = Display::default();
        display.deep = self.png_bits == Some(true);
        (display.half, display.quality) = (self.half, self.quality);
        display
    }

    /// `source_bytes` is the size of the scene's files, which only a GLB takes in.
    pub fn encoding(&self, source_bytes: u64) -> Encoding {
        let deep = self.display().deep;
        match (
            self.ends_in("glb"),
            ["png", "jpg", "jpeg", "webp"].iter().any(|it| self.ends_in(it)),
        ) {
            (true, _) => Encoding::Glb { deep, source_bytes },
            (_, true) => Encoding::Png { deep },
            _ => Encoding::Exr,
        }
    }

    /// The file for the statistics, found to be writable.
    pub fn stats(&self) -> Result<Option<OutputFile>> {
        self.stats.as_ref().map(OutputFile::new).transpose()
    }
}

/// A path with a word in braces filled in.
pub fn fill(path: &Path, word: &str, value: &str) -> PathBuf {
    path.to_str().map_or(path.into(), |path| path.replace(word, value).into())
}

/// The size of some files together.
pub fn bytes_of(files: impl IntoIterator<Item = impl AsRef<Path>>) -> u64 {
    files.into_iter().filter_map(|file| file.as_ref().metadata().ok()).map(|it| it.len()).sum()
}

/// Ends a job whose outputs have all been tried, since one that fails must not cost the others.
/// Writes the statistics if they succeeded, and says what did not. Returns the exit code of a failure.
pub fn conclude(
    written: Vec<Result<()>>,
    stats: &Stats,
    stats_file: Option<&OutputFile>,
) -> Option<ExitCode> {
    let mut errors: Vec<Error> = written.into_iter().filter_map(Result::err).collect();
    if errors.is_empty() {
        errors.extend(stats_file.and_then(|file| file.write_json(stats).err()));
    }
    errors.iter().take(MOST_ERRORS).for_each(|error| say(format_args!("error: {error}")));
    if errors.len() > MOST_ERRORS {
        say(format_args!("error: {} more files were not written", errors.len() - MOST_ERRORS));
    }
    if let Some(error) = &stats.checkpoint_error {
        let rest = if errors.is_empty() {
            "; that was the last checkpoint, and all else is written"
        } else {
            ""
        };
        say(format_args!("error: {error}{rest}"));
    }
    let code = errors.first().map(Error::exit_code).or(stats.checkpoint_error.as_ref().map(|_| 6));
    code.map(ExitCode::from)
}
