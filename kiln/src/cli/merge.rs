//! `kiln merge`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use kiln::{
    BakePass, Error, MergeSettings, Merged, OutputFile, Picture, RenderPass, Result, Scene,
};

use crate::bake::{CheckArgs, Files, Source, judge};
use crate::job::{ImportArgs, allotted_cores, start_pool};
use crate::output::OutputArgs;
use crate::render::LookArgs;
use crate::terminal::say;

#[derive(Debug, clap::Args)]
#[command(mut_arg("size", |size| size.hide(true).conflicts_with("parts")))]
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
    #[command(flatten)]
    import: ImportArgs,
    #[command(flatten)]
    checks: CheckArgs,
}

impl Args {
    /// Only the parts say which passes there are, so this takes any to be among them.
    fn check_paths(&self) -> Result<()> {
        let render = RenderPass::ALL.iter().map(|pass| pass.name());
        let passes =
            BTreeSet::from_iter(render.chain(BakePass::ALL.iter().map(|pass| pass.name())));
        let mut paths = self.output.paths(&Vec::from_iter(passes));
        paths.scene = self.scene.clone();
        paths.inputs = self.parts.clone();
        paths.outputs.extend(self.checks.paths());
        paths.check()?;
        let has_plain_folder = |path: &PathBuf| {
            path.parent().is_some_and(|folder| !folder.to_string_lossy().contains('{'))
        };
        let outputs = self.checks.paths().chain([self.output.output.clone()]);
        outputs.filter(has_plain_folder).try_for_each(|path| OutputFile::new(path).map(drop))
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    args.check_paths()?;
    start_pool(allotted_cores());
    let stats_file = args.output.stats()?;
    let mut settings = MergeSettings::default();
    settings.mask = args.checks.mask.is_some();
    let refuse = |cause: &str| Err(Error::Settings(cause.into()));
    let (stats, code) = match kiln::merge(&args.parts, &settings)? {
        Merged::Render(_) if args.checks.is_given() || args.scene.is_some() => {
            return refuse("--scene, --report, --mask and --strict are for a bake, not a render");
        }
        Merged::Render(rendered) => {
            let passes: Vec<_> = rendered.pictures.iter().map(Picture::pass).collect();
            args.look.files(&args.output, &passes)?.write(&rendered.pictures)?;
            (rendered.stats, ExitCode::SUCCESS)
        }
        Merged::Bake(_) if args.look.is_given() => {
            return refuse("--exposure and --tonemap are for a render, not a bake");
        }
        Merged::Bake(bake) => {
            let (baked, settings) = *bake;
            let source = args.scene.as_deref().map(|path| Source { path, import: &args.import });
            let files = Files::new(&args.output, &args.checks, source, &settings)?;
            let mut scene = source.map_or(Ok(Scene::default()), |it| it.import.load(it.path))?;
            files.write(&baked, &mut scene, &settings)?;
            (baked.stats, judge(&baked.report, &settings, args.checks.strict))
        }
        _ => unreachable!("the command is as new as its library"),
    };
    stats_file.map(|file| file.write_json(&stats)).transpose()?;
    let plural = if args.parts.len() == 1 { "" } else { "s" };
    say(format_args!("merged {} part{plural}; the digest is {}", args.parts.len(), stats.digest));
    Ok(code)
}
