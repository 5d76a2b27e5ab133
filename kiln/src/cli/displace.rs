//! `kiln displace`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use kiln::{DisplaceSettings, Encoding, Error, OutputFile, Result, Scene};
use scene::graph::{Extension, Link, Shader};
use scene::{GlbEdits, printable};

use crate::job::{ImportArgs, OneDeviceArgs};
use crate::output::bytes_of;
use crate::parse;
use crate::paths::Paths;
use crate::progress::Monitor;
use crate::terminal::note;

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).args(["height", "shader"]))]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file
    scene: PathBuf,
    /// The scene with those objects displaced, and all else kept
    #[arg(short, long, value_name = "OUT.glb")]
    output: PathBuf,
    /// An object to displace; it can be repeated
    #[arg(long, value_name = "NAME", required = true)]
    object: Vec<String>,
    /// Take heights from the first channel of a PNG, JPEG, WebP, KTX2 or EXR
    #[arg(long, value_name = "IMAGE")]
    height: Option<PathBuf>,
    /// The UV set that the image lies on
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "shader", value_parser = clap::value_parser!(u8).range(0..2))]
    uv: u8,
    /// Take heights from a graph that gives a scalar
    #[arg(long, value_name = "GRAPH.json")]
    shader: Option<PathBuf>,
    /// World units for each unit of height
    #[arg(long, value_name = "S", default_value_t = 1.0, value_parser = parse::finite, allow_negative_numbers = true)]
    scale: f32,
    /// The height that moves nothing
    #[arg(long, value_name = "H", default_value_t = 0.0, value_parser = parse::finite, allow_negative_numbers = true)]
    midlevel: f32,
    /// First cut each triangle into four, this many times
    #[arg(long, value_name = "N", default_value_t = 0)]
    subdivide: u32,
    #[command(flatten)]
    import: ImportArgs,
    #[command(flatten)]
    device: OneDeviceArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if !args.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("glb")) {
        let path = printable(&args.output.to_string_lossy());
        return Err(Error::Settings(format!("the output {path} must end in .glb")));
    }
    let file = OutputFile::new(&args.output)?;
    let options = args.import.options();
    let (device, (scene, instances, shader)) = args.device.open_while(|| {
        let scene = Scene::load_with(&args.scene, &options)?;
        let mut instances = scene.find_instances_of_each(&args.object)?.concat();
        instances.sort_unstable();
        instances.dedup();
        let shader = args.height_shader(&scene, &instances)?;
        Ok((scene, instances, shader))
    })?;

    let mut paths = Paths {
        scene: Some(args.scene.clone()),
        new_scene: Some(args.output.clone()),
        ..Paths::default()
    };
    paths.add_inputs(scene.files().into_iter().chain(shader.files()));
    paths.add_inputs(GlbEdits::new(&scene).check(&args.scene, &options)?);
    paths.check_finally()?;

    let mut settings = DisplaceSettings::default();
    settings.scale = args.scale;
    settings.midlevel = args.midlevel;
    settings.subdivisions = args.subdivide;
    settings.memory_limit = args.device.memory_limit;
    settings.encoding = Encoding::Glb { deep: false, source_bytes: bytes_of(scene.files()) };
    let displaced =
        kiln::displace(&*device, &scene, &instances, &shader, &settings, &mut Monitor::bar())?;
    let triangles: usize = displaced.iter().map(|it| it.geometry.triangles.len()).sum();
    let mut edits = GlbEdits::new(&scene);
    displaced.into_iter().for_each(|it| it.replace_in(&mut edits));
    let glb = edits.apply(&args.scene, &options)?;
    file.write(|file| file.write_all(&glb))?;
    note(format_args!("displaced {triangles} triangles on {}", device.info().id));
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn height_shader(&self, scene: &Scene, instances: &[usize]) -> Result<Shader, scene::Error> {
        let Some(image) = &self.height else {
            let graph = self.shader.as_ref().expect("one of the two is required");
            return Shader::load(graph, &self.import.options());
        };
        // An image that covers the mesh once must not blend its far edge into the mesh's border.
        let mut wrap = Extension::Clamp;
        for instance in instances.iter().map(|&index| &scene.instances[index]) {
            for primitive in &scene.meshes[instance.mesh].primitives {
                let uvs = primitive.uvs[usize::from(self.uv)].as_flattened();
                if uvs.is_empty() {
                    let has = match primitive.uvs[usize::from(1 - self.uv)].is_empty() {
                        true => "none".into(),
                        false => format!("set {}", 1 - self.uv),
                    };
                    let name = printable(&instance.name);
                    let set = self.uv;
                    let cause = format!("the mesh of \"{name}\" has no UV set {set}; it has {has}");
                    return Err(scene::Error::Invalid { place: Default::default(), cause });
                }
                if uvs.iter().any(|coordinate| !(-0.001..=1.001).contains(coordinate)) {
                    wrap = Extension::Repeat;
                }
            }
        }
        Shader::load_heights(image, if self.uv == 0 { Link::UV } else { Link::UV1 }, wrap)
    }
}
