//! `kiln info`.

use std::path::PathBuf;
use std::process::ExitCode;

use kiln::{Result, Scene};
use scene::glam::Vec2;
use scene::{LightKind, Primitive, printable};
use serde_json::{Value, json};

use crate::job::ImportArgs;
use crate::terminal::print;
use crate::threads::{allotted_cores, start_pool};

/// The names that are printed for people. JSON has them all.
const NAMES_SHOWN: usize = 12;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file, or builtin:example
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
    let uv_sets = Vec::from_iter((0..2).filter_map(|set| uv_set(&scene, set)));
    let painted = objects_with(&scene, |primitive| !primitive.colors.is_empty());
    let lights = Vec::from_iter(lamps(&scene).chain(emitters(&scene)));
    if args.json {
        let bounds = bounds.map(|[min, max]| json!({ "min": min, "max": max }));
        let mut info = json!({ "bounds": bounds, "objects": objects, "materials": materials, "cameras": cameras, "variants": variants, "animations": animations, "warnings": scene.warnings });
        info["uv_sets"] = uv_sets.into_iter().map(|it| it.json).collect();
        info["vertex_colors"] = painted.into();
        info["light_sources"] = lights.into_iter().map(|it| it.json).collect();
        counts.into_iter().for_each(|(name, count)| info[name] = count.into());
        print(format_args!("{info:#}"))?;
        return Ok(ExitCode::SUCCESS);
    }

    let point = |point: [f64; 3]| point.map(|x| x as f32);
    let bounds =
        bounds.map_or("none".into(), |[min, max]| format!("{:?} to {:?}", point(min), point(max)));
    let mut rows: Vec<_> =
        counts.into_iter().map(|(name, count)| (name, count.to_string())).collect();
    rows.extend(lights.iter().take(NAMES_SHOWN).map(|light| ("", light.line.clone())));
    rows.extend((lights.len() > NAMES_SHOWN).then(|| ("", "…".into())));
    rows.extend([
        ("bounds", bounds),
        ("objects", names(&objects)),
        ("materials", names(&materials)),
        ("cameras", names(&cameras)),
    ]);
    rows.push(("UV sets", uv_sets.len().to_string()));
    rows.extend(uv_sets.into_iter().map(|set| ("", set.line)));
    let optional = [("colours", painted), ("variants", variants), ("animations", animations)];
    rows.extend(optional.iter().filter(|it| !it.1.is_empty()).map(|(row, all)| (*row, names(all))));
    rows.extend(scene.warnings.iter().map(|warning| ("warning", warning.clone())));
    rows.into_iter().try_for_each(|(name, value)| print(format_args!("{name:11}{value}")))?;
    Ok(ExitCode::SUCCESS)
}

/// One thing in the scene, for people and for programs.
struct Entry {
    line: String,
    json: Value,
}

/// The names of the objects of which some primitive passes a test.
fn objects_with(scene: &Scene, test: impl Fn(&Primitive) -> bool) -> Vec<&str> {
    let passes = Vec::from_iter(scene.meshes.iter().map(|mesh| mesh.primitives.iter().any(&test)));
    scene.instances.iter().filter(|it| passes[it.mesh]).map(|it| it.name.as_str()).collect()
}

/// The range of a set that `--uv` can name, and the objects that lack it. `None` if all do.
fn uv_set(scene: &Scene, set: usize) -> Option<Entry> {
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let uvs = primitives.flat_map(|primitive| &primitive.uvs[set]).map(|&uv| [Vec2::from(uv); 2]);
    let [min, max] = uvs.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    let missing = objects_with(scene, |primitive| primitive.uvs[set].is_empty());
    let objects = match missing.len() {
        0 => "on every object".into(),
        _ => format!("missing on {}", names(&missing)),
    };
    let [min, max] = [min, max].map(|uv| uv.to_array());
    Some(Entry {
        line: format!("set {set}: {min:?} to {max:?}, {objects}"),
        json: json!({ "set": set, "min": min, "max": max, "missing_on": missing }),
    })
}

fn lamps(scene: &Scene) -> impl Iterator<Item = Entry> {
    scene.lights.iter().map(|light| {
        let (kind, unit, position, direction) = match light.kind {
            LightKind::Directional { direction } => ("directional", "lux", None, Some(direction)),
            LightKind::Point { position } => ("point", "candela", Some(position), None),
            LightKind::Spot { position, direction, .. } => {
                ("spot", "candela", Some(position), Some(direction))
            }
            _ => ("other", "candela", None, None),
        };
        let mut entry = source(kind, light.intensity, unit);
        for (word, key, vector) in [("at", "position", position), ("along", "direction", direction)]
        {
            if let Some(vector) = vector {
                entry.line += &format!(", {word} {:?}", (vector.as_vec3() + 0.0).to_array());
                entry.json[key] = json!(vector.to_array());
            }
        }
        entry
    })
}

fn emitters(scene: &Scene) -> impl Iterator<Item = Entry> {
    scene.materials.iter().filter(|it| it.emission != [0.0; 3] && !it.unlit).map(|material| {
        let mut entry = source("emissive", material.emission, "nits");
        entry.line += &format!(", in the material \"{}\"", printable(&material.name));
        entry.json["material"] = material.name.as_str().into();
        entry
    })
}

/// A source of light, whose strength is that of its brightest channel.
fn source(kind: &str, rgb: [f32; 3], unit: &str) -> Entry {
    let intensity = rgb.into_iter().fold(0.0, f32::max);
    let color = rgb.map(|channel| if intensity > 0.0 { channel / intensity } else { 1.0 });
    let tint = if color == [1.0; 3] { String::new() } else { format!(" × {color:.2?}") };
    Entry {
        line: format!("{kind}: {intensity} {unit}{tint}"),
        json: json!({ "type": kind, "intensity": intensity, "unit": unit, "color": color }),
    }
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
