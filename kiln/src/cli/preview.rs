//! `kiln preview`.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use kiln::{Error, Result, Staging};
use scene::printable;

use crate::paths::Paths;
use crate::shot::{Shot, ShotArgs};
use crate::signals::Signals;
use crate::sky::UsualSky;
use crate::terminal::say;

#[derive(Debug, clap::Args)]
#[command(
    mut_arg("output", |it| it.help("A .png, .jpg, .webp or .exr; {name} in it stands for each model's name, and {pass} for the pass")),
    mut_arg("size", |it| it.default_value("800x800")),
    mut_arg("samples", |it| it.help("Samples for each pixel [default: 64, or as many as --time-limit allows]")),
    mut_arg("denoise", |it| it.default_value("filter").help("How to denoise the picture")),
    mut_arg("background", |it| it.help("What shows behind the model: none for alpha, a linear colour, or the sky [default: white, or grey behind a white model]")),
    mut_arg("camera", |it| it.help("One of the model's own cameras [default: a three-quarter view]")),
    mut_arg("env_color", |it| it.help("The sky, as one colour [default: a studio]")),
)]
pub struct Args {
    /// glTF, GLB, OBJ, PLY, STL or FBX files, or builtin:example
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    #[command(flatten)]
    shot: ShotArgs,
    /// Leave out the ground and its shadow
    #[arg(long, conflicts_with = "shadow_catcher")]
    no_shadow: bool,
}

pub fn run(args: &Args, signals: &Signals) -> Result<ExitCode> {
    let ShotArgs { job, device, output, .. } = &args.shot;
    let is_alone = args.models.len() == 1;
    if !is_alone && !output.output.to_string_lossy().contains("{name}") {
        return Err(Error::Settings("several models need {name} in the output's name".into()));
    }
    let shot = |(path, name): (_, String)| {
        let (mut staging, settings) = Staging::preview();
        staging.has_ground = !args.no_shadow;
        staging.has_studio = !job.sky.is_given();
        args.shot.shot(path, Some(&name), (staging, settings))
    };
    let models = args.models.iter().map(PathBuf::as_path);
    let shots: Vec<Shot> = models.zip(names(&args.models)).map(shot).collect::<Result<_>>()?;
    let mut all = Paths { inputs: args.models.clone(), ..Paths::default() };
    for shot in &shots {
        all.outputs.extend(shot.paths()?.outputs);
        // One model's picture could take the place of another's texture, before that is read.
        all.add_inputs(if is_alone { Vec::new() } else { scene::files_named_by(shot.path) });
    }
    all.check()?;
    shots[0].files(signals)?;

    let (first, sky, devices) = job.start(&device.device, || shots[0].load())?;
    let mut first = Some(if is_alone { Ok(first?) } else { first });
    let (sky, devices) = (sky?, Arc::<[_]>::from(devices?));
    let mut failures = Vec::new();
    for shot in &shots {
        let name = printable(&shot.path.to_string_lossy());
        let mut take = || {
            let files = shot.files(signals)?;
            let (mut scene, motion) = first.take().unwrap_or_else(|| shot.load())?;
            if scene.triangle_count() == 0 {
                let cause = format!("{name} has no triangles to show");
                return Err(scene::Error::Invalid { place: Default::default(), cause }.into());
            }
            if !is_alone {
                scene
                    .warnings
                    .iter_mut()
                    .for_each(|warning| *warning = format!("{name}: {warning}"));
            }
            job.dress(&mut scene, sky.clone(), UsualSky::Studio, shot.all_paths(motion.as_ref())?)?;
            shot.take((scene, motion), files, devices.clone(), signals)
        };
        match take() {
            Ok(code) => failures.extend((code != ExitCode::SUCCESS).then_some(code)),
            // A device that has failed serves no other model.
            Err(error) if is_alone || matches!(error.exit_code(), 4 | 130) => return Err(error),
            Err(error) => {
                let line = error.to_string();
                say(format_args!(
                    "error: {}{line}",
                    if line.contains(&name) { String::new() } else { format!("{name}: ") }
                ));
                failures.push(error.exit_code().into());
            }
        }
    }
    if !is_alone && !failures.is_empty() {
        say(format_args!("error: {} of {} models failed", failures.len(), shots.len()));
    }
    Ok(failures.first().copied().unwrap_or(ExitCode::SUCCESS))
}

/// Each file's name without its ending. Those that share one get their endings, or as many of their folders as
/// tell them apart.
fn names(paths: &[PathBuf]) -> Vec<String> {
    let mut endings = HashMap::<PathBuf, HashSet<_>>::new();
    let bare = |path: &Path| {
        path.components()
            .filter(|it| *it != Component::CurDir)
            .collect::<PathBuf>()
            .with_extension("")
    };
    paths
        .iter()
        .for_each(|path| _ = endings.entry(bare(path)).or_default().insert(path.extension()));
    let has_twin = |path: &Path| endings[&bare(path)].len() > 1;
    let name = |path: &Path, level: usize| {
        let folders = path
            .parent()
            .into_iter()
            .flat_map(Path::components)
            .filter(|it| matches!(it, Component::Normal(_)));
        let folders = Vec::from_iter(folders.map(|folder| folder.as_os_str().to_string_lossy()));
        let mut words = folders[folders.len().saturating_sub(level)..].to_vec();
        words.extend(path.file_stem().map(|stem| stem.to_string_lossy()));
        words.extend(
            path.extension().filter(|_| has_twin(path)).map(|ending| ending.to_string_lossy()),
        );
        words.join("_").replace(':', "_")
    };
    let deepest = paths.iter().map(|path| path.components().count()).max().unwrap_or(0);
    let mut names = Vec::from_iter(paths.iter().map(|path| name(path, 0)));
    for level in 1..=deepest {
        // Some file systems ignore letter case.
        let mut counts = HashMap::<String, usize>::new();
        names.iter().for_each(|name| *counts.entry(name.to_lowercase()).or_default() += 1);
        for (own, path) in
            names.iter_mut().zip(paths).filter(|(own, _)| counts[&own.to_lowercase()] > 1)
        {
            *own = name(path, level);
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_names_that_clash_get_their_folders_and_endings() {
        let paths = [
            "a/Chair.glb",
            "x/a/scene.gltf",
            "b/scene.gltf",
            "y/a/Scene.gltf",
            "Cup.obj",
            "Cup.v2.obj",
            "./Cup.stl",
        ];
        let wanted = ["Chair", "x_a_scene", "b_scene", "y_a_Scene", "Cup_obj", "Cup.v2", "Cup_stl"];
        assert_eq!(super::names(&paths.map(Into::into)), wanted);
    }
}
