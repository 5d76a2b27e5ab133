//! `kiln unwrap`, and the flags that lay a scene out.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use kiln::{Atlas, Error, OutputFile, Result, UnwrapSettings};

use crate::job::{EXAMPLE, ImportArgs};
use crate::parse;
use crate::paths::Paths;
use crate::terminal::{note, say};
use crate::threads::{allotted_cores, start_pool};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file
    scene: PathBuf,
    /// A .glb: the scene with lightmap UVs, and with each node's rectangle in its extras
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    layout: LayoutArgs,
    /// Give each instance UVs of its own, as `kiln bake --uv 1` takes them; without --density, all fill one page
    #[arg(long)]
    separate: bool,
    /// Write each node's page, scale and offset beside OUT, as JSON
    #[arg(long)]
    manifest: bool,
    #[command(flatten)]
    import: ImportArgs,
}

#[derive(Debug, clap::Args)]
pub struct LayoutArgs {
    /// Texels to a unit of length in the world [default: from the scene's area and triangles]
    #[arg(long, value_name = "TEXELS_PER_UNIT", value_parser = parse::finite, allow_negative_numbers = true)]
    density: Option<f32>,
    /// The size of a page [default: the least that holds all, up to 2048, or 4096 for a large object]
    #[arg(long, value_name = "PAGE", value_parser = parse::size)]
    size: Option<[u32; 2]>,
    /// Free texels around each chart
    #[arg(long, value_name = "N", default_value_t = UnwrapSettings::default().padding)]
    padding: u32,
    /// Unwrap even the meshes that have a sound second UV set
    #[arg(long, visible_alias = "unwrap")]
    anew: bool,
    /// An object to lay out [default: all but glass, skinned and unlit ones, and those that their extras leave out]
    #[arg(long, value_name = "NAME")]
    object: Vec<String>,
}

impl LayoutArgs {
    pub fn settings(&self) -> UnwrapSettings {
        let mut settings = UnwrapSettings::default();
        settings.density = self.density;
        settings.size = self.size;
        settings.padding = self.padding;
        settings.keeps_uvs = !self.anew;
        settings.objects = self.object.clone();
        settings
    }
}

/// Refuses a scene that has no file.
pub fn require_file(scene: &Path) -> Result<()> {
    match scene == Path::new(EXAMPLE) {
        true => Err(Error::Settings("the built-in scene has no file to give UVs to".into())),
        false => Ok(()),
    }
}

/// The output, found to be a writable GLB.
pub fn glb_file(path: &Path) -> Result<OutputFile> {
    if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("glb")) {
        let path = scene::printable(&path.to_string_lossy());
        return Err(Error::Settings(format!("the output {path} must end in .glb")));
    }
    OutputFile::new(path)
}

pub fn describe(atlas: &Atlas) {
    let ([width, height], pages) = (atlas.size(), atlas.pages());
    let plural = if pages == 1 { "" } else { "s" };
    let density = atlas.density() as f32;
    note(format_args!("{pages} page{plural} of {width}x{height}, at {density} texels to a unit"));
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut settings = args.layout.settings();
    settings.fills_page = args.separate;
    settings.check()?;
    require_file(&args.scene)?;
    let glb = glb_file(&args.output)?;
    let manifest =
        args.manifest.then(|| OutputFile::new(args.output.with_extension("json"))).transpose()?;
    let mut paths = Paths {
        scene: Some(args.scene.clone()),
        new_scene: Some(args.output.clone()),
        ..Paths::default()
    };
    paths.outputs.extend(manifest.iter().map(|file| file.path().into()));
    paths.check()?;

    start_pool(allotted_cores())?;
    let options = args.import.options();
    let scene = args.import.load(&args.scene)?;
    paths.add_inputs(scene.files());
    paths.add_inputs(scene::GlbEdits::new(&scene).check(&args.scene, &options)?);
    paths.check_finally()?;
    let atlas = kiln::unwrap(&scene, &settings)?.pack()?;
    let edits = if args.separate { atlas.separate_edits(&scene) } else { atlas.edits(&scene) };
    let bytes = edits.apply(&args.scene, &options)?;
    scene.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    glb.write(|file| file.write_all(&bytes))?;
    manifest.map(|file| file.write_json(&atlas.manifest(&scene))).transpose()?;
    describe(&atlas);
    Ok(ExitCode::SUCCESS)
}
