//! Picture files, in the format that their names say.

use std::path::{Path, PathBuf};

#[cfg(feature = "png")]
pub(crate) use super::codes::write_png;
use crate::error::require;
use crate::{Display, Error, OutputFile, Picture, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Exr,
    Png,
    Jpeg,
    Webp,
}

impl Format {
    /// Its Cargo feature, whether that is on, and its longest side.
    fn traits(self) -> (&'static str, bool, u32) {
        match self {
            Self::Exr => ("exr", cfg!(feature = "exr"), u32::MAX),
            Self::Png => ("png", cfg!(feature = "png"), u32::MAX),
            Self::Jpeg => ("jpeg", cfg!(feature = "jpeg"), u16::MAX.into()),
            Self::Webp => ("webp", cfg!(feature = "webp"), (1 << 14) - 1),
        }
    }

    fn require_writer(self) -> Result<()> {
        let (feature, is_on, _) = self.traits();
        let format = feature.to_uppercase();
        require!(is_on, "this build cannot write {format}; turn on the Cargo feature `{feature}`");
        Ok(())
    }
}

/// A writable path that ends in `.exr`, `.png`, `.jpg`, `.jpeg` or `.webp`, in any letter case.
#[derive(Clone, Debug)]
pub struct ImageFile {
    file: OutputFile,
    format: Format,
}

impl ImageFile {
    /// Checks the path's ending, and that a file can be made there.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("exr") => Format::Exr,
            Some("png") => Format::Png,
            Some("jpg" | "jpeg") => Format::Jpeg,
            Some("webp") => Format::Webp,
            _ => {
                let path = scene::printable(&path.to_string_lossy());
                return Err(Error::Settings(format!(
                    "the output {path} must end in .exr or .png, .jpg or .webp"
                )));
            }
        };
        format.require_writer()?;
        Ok(Self { file: OutputFile::new(path)?, format })
    }

    /// The path that it was made with.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Whether it is a PNG.
    pub fn is_png(&self) -> bool {
        self.format == Format::Png
    }

    /// Whether it is a JPEG, which has no alpha.
    pub fn is_jpeg(&self) -> bool {
        self.format == Format::Jpeg
    }

    /// Whether it is an EXR, which holds linear floats. The others show a picture through a [`Display`].
    pub fn is_exr(&self) -> bool {
        self.format == Format::Exr
    }

    /// Refuses a width and height that its format cannot hold.
    pub fn check_size(&self, [width, height]: [u32; 2]) -> Result<()> {
        let (feature, _, most) = self.format.traits();
        let format = feature.to_uppercase();
        require!(
            width.max(height) <= most,
            "a side of a {format} has at most {most} pixels; write a PNG"
        );
        Ok(())
    }

    /// Writes a picture, whole or not at all. An EXR gets premultiplied alpha, and the others straight. The
    /// EXR of a region has the region as its data window, and the whole view as its display window.
    pub fn write(&self, picture: &Picture, display: &Display) -> Result<()> {
        self.write_layers(&[picture], display)
    }

    /// Writes the passes of one render to one EXR. The combined one has the channels `R`, `G`, `B` and `A`, and
    /// each other has its name before those, as in `albedo.R`.
    pub fn write_layers(&self, pictures: &[&Picture], display: &Display) -> Result<()> {
        let [first, rest @ ..] = pictures else {
            return Err(Error::Settings("a file needs a picture".into()));
        };
        require!(rest.is_empty() || self.is_exr(), "only an EXR holds several pictures");
        for (index, picture) in rest.iter().enumerate() {
            require!(
                (picture.size(), picture.window) == (first.size(), first.window),
                "layers must have one size"
            );
            let pass = picture.pass();
            require!(
                pictures[..=index].iter().all(|it| it.pass() != pass),
                "two layers are called {pass}"
            );
        }
        self.check_size(first.size())?;
        require!(
            display.quality.is_none_or(|it| (1..=100).contains(&it)),
            "a JPEG's quality is from 1 to 100"
        );
        self.file.write(|file| match self.format {
            #[cfg(feature = "exr")]
            Format::Exr => super::exr_file::write(pictures, display.half, file),
            // Any tighter setting takes one core longer than a GPU takes over the picture.
            #[cfg(feature = "png")]
            Format::Png => write_png(first, display, png::Compression::Fast, file),
            #[cfg(feature = "jpeg")]
            Format::Jpeg => super::codes::write_jpeg(first, display, file),
            #[cfg(feature = "webp")]
            Format::Webp => super::codes::write_webp(first, display, file),
            #[cfg(not(all(feature = "exr", feature = "jpeg", feature = "png", feature = "webp")))]
            _ => unreachable!("`new` refuses a format that has no writer"),
        })
    }
}

/// Refuses PNG or EXR if its Cargo feature is off.
pub(crate) fn require_writer(is_png: bool) -> Result<()> {
    if is_png { Format::Png } else { Format::Exr }.require_writer()
}
