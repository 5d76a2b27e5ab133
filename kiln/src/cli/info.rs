//! `kiln info`.

use std::path::PathBuf;
use std::process::ExitCode;

use kiln::Result;
use scene::printable;
use serde_json::json;

use crate::job::ImportArgs;
use crate::terminal::print;
use crate::threads::{allotted_cores, start_pool};

/// The names that are printed for people. JSON has them all.
const NAMES_SHOWN: usize = 12;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF or GLB file, or builtin:example
    scene: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    import: ImportArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    start_pool(allotted_cores())?;
    let scene = args.import.load(&args.scene)?;
    let bounds = scene.bounds().map(|bounds| [bounds.min.to_array(), bounds.max.to_array()]);
    let objects: Vec<&str> =
        scene.instances.iter().map(|instance| instance.name.as_str()).collect();
    let cameras: Vec<&str> = scene.cameras.iter().map(|camera| camera.name.as_str()).collect();
    let materials: Vec<&str> = scene.materials.iter().map(|it| it.name.as_str()).collect();
    let [variants, animations] = [scene.variant_names(), scene.animation_names()]
        .map(|names| Vec::from_iter(names.iter().map(String::as_str)));
    let counts = [
        ("triangles", scene.triangle_count()),
        ("meshes", scene.meshes.len() as u64),
        ("images", scene.images.len() as u64),
        ("lights", scene.lights.len() as u64),
    ];
    if args.json {
        let bounds = bounds.map(|[min, max]| json!({ "min": min, "max": max }));
        let mut info = json!({ "bounds": bounds, "objects": objects, "materials": materials, "cameras": cameras, "variants": variants, "animations": animations, "warnings": scene.warnings });
        counts.into_iter().for_each(|(name, count)| info[name] = count.into());
        print(format_args!("{info:#}"))?;
        return Ok(ExitCode::SUCCESS);
    }

    let point = |point: [f64; 3]| point.map(|x| x as f32);
    let bounds =
        bounds.map_or("none".into(), |[min, max]| format!("{:?} to {:?}", point(min), point(max)));
    let mut rows: Vec<_> =
        counts.into_iter().map(|(name, count)| (name, count.to_string())).collect();
    rows.extend([
        ("bounds", bounds),
        ("objects", names(&objects)),
        ("materials", names(&materials)),
        ("cameras", names(&cameras)),
    ]);
    let optional = [("variants", variants), ("animations", animations)];
    rows.extend(optional.iter().filter(|it| !it.1.is_empty()).map(|(row, all)| (*row, names(all))));
    rows.extend(scene.warnings.iter().map(|warning| ("warning", warning.clone())));
    rows.into_iter().try_for_each(|(name, value)| print(format_args!("{name:11}{value}")))?;
    Ok(ExitCode::SUCCESS)
}

fn names(names: &[&str]) -> String {
    let shown: Vec<_> = names.iter().take(NAMES_SHOWN).map(|name| printable(name)).collect();
    match names.len() {
        0 => "0".into(),
        count => {
            format!("{count}: {}{}", shown.join(", "), if count > NAMES_SHOWN { ", …" } else { "" })
        }
    }
}
