//! The flags that ask for numbered pictures, and the files of those.

use std::path::Path;

use kiln::{Error, Frames, Motion, Picture, Result, Scene};
use scene::{ImportOptions, Poses};

use crate::look::LookArgs;
use crate::output::OutputArgs;

const FRAME: &str = "{frame}";

#[derive(Debug, clap::Args)]
#[group(id = "sequence", multiple = true, conflicts_with_all = ["dry_run", "time_limit", "host_memory"])]
pub struct SequenceArgs {
    /// Write N pictures in which the scene turns once; {frame} in OUT is their number, which else goes before its ending
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=kiln::limits::FRAMES.into()))]
    turntable: Option<u32>,
    /// Write the frames of the scene's animation: all, the first N, or those from A to B; frame 0 is at --time
    #[arg(long, value_name = "N|A-B", value_parser = span, num_args = 0..=1, default_missing_value = "all", conflicts_with = "turntable")]
    frames: Option<Span>,
    /// The frames in a second of that animation [default: 24]
    #[arg(long, value_name = "N", value_parser = crate::parse::positive, requires = "frames")]
    fps: Option<f64>,
}

/// The first frame and the last, unless all are wanted.
#[derive(Clone, Copy, Debug)]
struct Span(Option<[u32; 2]>);

fn span(text: &str) -> Result<Span, &'static str> {
    let number = |text: &str| text.trim().parse::<u32>().ok();
    let ends = match text.split_once('-').or(text.split_once("..")) {
        _ if text == "all" => return Ok(Span(None)),
        Some((first, last)) => number(first).zip(number(last)),
        None => number(text).and_then(|count| Some((0, count.checked_sub(1)?))),
    };
    let ends = ends
        .filter(|(first, last)| first <= last)
        .ok_or("frames are a number from 1 up, or a range such as 10-50")?;
    Ok(Span(Some(ends.into())))
}

impl SequenceArgs {
    pub fn is_given(&self) -> bool {
        self.turntable.is_some() || self.frames.is_some()
    }

    /// Whether the scene's animation plays.
    pub fn plays(&self) -> bool {
        self.frames.is_some()
    }

    /// The motion of a scene that was loaded from this file, if any is asked for.
    pub fn motion(
        &self,
        scene: &mut Scene,
        path: &Path,
        options: &ImportOptions,
    ) -> Result<Option<Motion>> {
        let Some(Span(ends)) = self.frames else {
            return Ok(self.turntable.map(Motion::turntable));
        };
        let (poses, fps) = (Poses::open(scene, path, options)?, self.fps.unwrap_or(24.0));
        Ok(Some(match ends {
            Some([first, last]) => {
                Motion::Animation { poses: Box::new(poses), frames: first..=last, fps }
            }
            None => Motion::whole(poses, fps),
        }))
    }
}

/// The flags for the files of one frame.
pub fn frame_output(output: &OutputArgs, frame: u32) -> OutputArgs {
    let number = format!("{frame:04}");
    let mut numbered = OutputArgs { stats: None, ..output.filled(FRAME, &number) };
    if numbered.output == output.output {
        let ending = output.output.extension().unwrap_or_default().to_string_lossy();
        numbered.output.set_extension(format!("{number}.{ending}"));
    }
    numbered
}

/// Writes each frame to its files.
pub struct FrameFiles<'a> {
    pub output: &'a OutputArgs,
    pub look: &'a LookArgs,
    pub passes: &'a [&'a str],
    /// It is taken by the first frame, which alone gets hints.
    pub may_have_lamps: Option<bool>,
}

impl Frames for FrameFiles<'_> {
    fn write(&mut self, frame: u32, pictures: &[Picture]) -> Result<(), Error> {
        let files = self.look.files(&frame_output(self.output, frame), self.passes)?;
        files.write(pictures).into_iter().collect::<Result<()>>()?;
        self.may_have_lamps.take().into_iter().for_each(|it| files.hint(pictures, it));
        Ok(())
    }

    fn destination(&self) -> String {
        let kiln::Display { exposure, tone_map, deep, half, quality, .. } =
            self.look.display(self.output);
        let (path, bits) =
            (self.output.output.display(), if deep || half { "16 bits" } else { "usual bits" });
        format!("{path}, {exposure} stops, {tone_map:?}, {bits}, quality {}", quality.unwrap_or(0))
    }

    fn has(&self, frame: u32) -> bool {
        frame_output(self.output, frame)
            .paths(self.passes)
            .outputs
            .iter()
            .all(|path| path.is_file())
    }
}
