//! `kiln merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use kiln::{Error, MergeSettings, Merged, OutputFile, Picture, Result, Scene};

use crate::bake::{BakeFiles, CheckArgs, SceneFile, Unwrapped, judge};
use crate::job::ImportArgs;
use crate::lightmap::{Contents, FileArgs, LevelFiles};
use crate::look::LookArgs;
use crate::noise::WeightsArgs;
use crate::output::{OutputArgs, bytes_of, conclude};
use crate::parse;
use crate::paths::Paths;
use crate::terminal::note;
use crate::threads::{allotted_cores, start_pool};

#[derive(Debug, clap::Args)]
#[command(mut_arg("size", |size| size.hide(true).conflicts_with("parts")))]
#[command(mut_arg("output", |it| it.help("As for the render or the bake that made the parts")))]
pub struct Args {
    /// Every part of one job, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    look: LookArgs,
    /// The file that a bake was made of, to write it back as OUT.glb
    #[arg(long, value_name = "SCENE")]
    scene: Option<PathBuf>,
    /// Unwrap that file again, for parts that were baked with --unwrap
    #[arg(long, requires = "scene")]
    unwrap: bool,
    #[command(flatten)]
    import: ImportArgs,
    #[command(flatten)]
    level: FileArgs,
    /// The device that denoises, if the job asked for that: auto, cpu, cuda or cuda:N
    #[arg(long, value_name = "SPEC", default_value = "auto")]
    device: kiln::DeviceSpec,
    /// The most memory to allocate on it, such as 512MiB [default: what is free]
    #[arg(long, value_name = "BYTES", value_parser = parse::bytes)]
    memory_limit: Option<u64>,
    #[command(flatten)]
    weights: WeightsArgs,
    #[command(flatten)]
    checks: CheckArgs,
}

impl Args {
    fn paths(&self, passes: &[&str]) -> Paths {
        let mut paths = self.output.paths(passes);
        paths.scene = self.scene.clone();
        paths.inputs = self.parts.clone();
        paths.outputs.extend(self.checks.paths());
        paths
    }

    /// What can be checked before the parts have said which passes there are.
    fn check_paths(&self) -> Result<()> {
        self.paths(&["{pass}"]).check()?;
        let has_plain_folder = |path: &PathBuf| {
            path.parent().is_some_and(|folder| !folder.to_string_lossy().contains('{'))
        };
        let outputs = self.checks.paths().chain([self.output.output.clone()]);
        outputs.filter(has_plain_folder).try_for_each(|path| OutputFile::new(path).map(drop))
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    args.check_paths()?;
    start_pool(allotted_cores())?;
    let stats_file = args.output.stats()?;
    let mut settings = MergeSettings::default();
    settings.mask = args.checks.mask.is_some();
    settings.encoding = args.output.encoding(bytes_of(&args.scene));
    settings.device = args.device;
    settings.memory_limit = args.memory_limit;
    settings.weights = args.weights.folder.clone();
    let refuse = |cause: &str| Err(Error::Settings(cause.into()));
    let (stats, written, checked) = match kiln::merge(&args.parts, &settings)? {
        Merged::Bake(bake) if bake.1.is_lightmap() && !args.look.is_given() => {
            let (baked, settings) = *bake;
            let Some(path) = &args.scene else {
                return refuse(
                    "lightmaps go into the level that they are of; name it with --scene",
                );
            };
            let source = SceneFile { path, import: &args.import };
            let files = LevelFiles::new(&args.output.output, &args.level, &args.checks, source)?;
            let mut scene = args.import.load(path)?;
            let mut paths = args.paths(&["diffuse"]);
            paths.add_inputs(scene.files());
            paths.add_inputs(scene::GlbEdits::new(&scene).check(path, &args.import.options())?);
            files.check(Contents::at_most(&baked), paths)?;
            let (stats, report) = (baked.stats.clone(), baked.report.clone());
            (stats, files.write(baked, &settings, &mut scene)?, Some((report, settings)))
        }
        _ if args.level.is_given() => {
            return refuse("--hdr and --manifest are for the parts of kiln lightmap");
        }
        Merged::Render(_) if args.checks.is_given() || args.scene.is_some() => {
            return refuse("--scene, --report, --mask and --strict are for a bake, not a render");
        }
        Merged::Render(rendered) => {
            let passes: Vec<_> = rendered.pictures.iter().map(Picture::pass).collect();
            let files = args.look.files(&args.output, &passes)?;
            args.paths(&passes).check_finally()?;
            let written = files.write(&rendered.pictures);
            if written.iter().all(Result::is_ok) {
                files.hint(&rendered.pictures, true);
            }
            (rendered.stats, written, None)
        }
        Merged::Bake(_) if args.look.is_given() => {
            return refuse("--exposure and --tonemap are for a render, not a bake");
        }
        Merged::Bake(bake) => {
            let (baked, settings) = *bake;
            let passes: Vec<_> = settings.passes.iter().map(|pass| pass.name()).collect();
            let mut paths = args.paths(&passes);
            let source = args.scene.as_deref().map(|path| SceneFile { path, import: &args.import });
            let objects = |_: &Scene| Ok(baked.objects.iter().copied().collect());
            let unwrap = |source| Unwrapped::new(source, settings.size, &mut paths, objects);
            let unwrapped = source.filter(|_| args.unwrap).map(unwrap).transpose()?;
            let copy =
                unwrapped.as_ref().map(|it| SceneFile { path: &it.path, import: &args.import });
            let source = copy.or(source);
            let files = BakeFiles::new(&args.output, &args.checks, source, &settings)?;
            let mut scene = source.map_or(Ok(Scene::default()), |it| it.import.load(it.path))?;
            paths.add_inputs(scene.files());
            let edits =
                files.edits(&baked, &mut scene, &settings, args.scene.as_deref()).transpose()?;
            if let Some((edits, source)) = edits.as_ref().zip(source) {
                paths.add_inputs(edits.check(source.path, &source.import.options())?);
            }
            files.check_tiles(&baked.tiles, &baked.sets, &mut paths)?;
            paths.check_finally()?;
            let written = files.write(&baked, edits.map(Ok), &settings, true);
            (baked.stats, written, Some((baked.report, settings)))
        }
        _ => unreachable!("the command is as new as its library"),
    };
    if let Some(failure) = conclude(written, &stats, stats_file.as_ref()) {
        return Ok(failure);
    }
    let verdict = checked.map(|(report, settings)| judge(&report, &settings, args.checks.strict));
    let plural = if args.parts.len() == 1 { "" } else { "s" };
    note(format_args!("merged {} part{plural}; the digest is {}", args.parts.len(), stats.digest));
    Ok(verdict.unwrap_or(ExitCode::SUCCESS))
}
