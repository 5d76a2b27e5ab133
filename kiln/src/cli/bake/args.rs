//! The flags of `kiln bake`.

use std::path::PathBuf;

use clap::builder::PossibleValue;
use kiln::{
    BakePass, BakeSettings, BakeTarget, Error, Green, HighToLow, IdSource, LightPaths, NormalSpace,
    Result, Scene, Texels,
};

use super::names::{self, Tiles};
use crate::job::{DeviceArgs, JobArgs};
use crate::noise::NoiseArgs;
use crate::output::OutputArgs;
use crate::parse;
use crate::paths::Paths;
use crate::runner::RunnerArgs;

#[derive(Debug, clap::Args)]
#[command(mut_arg("output", |output| output.help(
    "An .exr or a .png, in which {pass}, {material}, {object} and {udim} are filled in; or a .glb: the scene with the bake attached")))]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file, or builtin:example
    pub scene: PathBuf,
    /// What to bake [default for OUT.glb: pbr]
    #[arg(long, value_name = "P[,P...]", value_delimiter = ',', value_parser = parse::one_of(passes()))]
    pass: Vec<&'static [BakePass]>,
    #[command(flatten)]
    pub output: OutputArgs,
    /// An object to bake, or a pattern such as 'Bolt*'; it can be repeated [default: all that have the UV set]
    #[arg(long, value_name = "NAME")]
    object: Vec<String>,
    /// Give the objects new UVs that fill the picture, and bake to those; OUT.glb keeps them
    #[arg(long, conflicts_with_all = ["uv", "vertex_colors", "udim", "sets"])]
    pub unwrap: bool,
    /// Samples for each texel [default: from 1 to 512, by pass, or as many as --time-limit allows]
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
    #[command(flatten)]
    high: HighArgs,
    #[command(flatten)]
    layout: LayoutArgs,
    #[command(flatten)]
    passes: PassArgs,
    #[command(flatten)]
    pub checks: CheckArgs,
    #[command(flatten)]
    noise: NoiseArgs,
    #[command(flatten)]
    pub job: JobArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
    #[command(flatten)]
    pub runner: RunnerArgs,
}

/// The names that `--pass` takes, and the passes of each.
fn passes() -> impl Iterator<Item = (PossibleValue, &'static [BakePass])> {
    let pbr = PossibleValue::new("pbr").help(
        "All that a glTF material holds: albedo, normal, ao, roughness, metallic, emit and opacity.",
    );
    let each = BakePass::ALL
        .chunks(1)
        .map(|it| (PossibleValue::new(it[0].name()).help(it[0].summary()), it));
    [(pbr, BakePass::PBR)].into_iter().chain(each)
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Layout")]
struct LayoutArgs {
    /// The UV set that lays the objects out
    #[arg(long, value_name = "N", default_value_t = 0)]
    uv: usize,
    /// Texels by which the islands grow
    #[arg(long, value_name = "N", default_value_t = BakeSettings::default().margin)]
    margin: u32,
    /// Give each material or object its own textures in OUT.glb or in a part, as {material} or {object} does for images
    #[arg(long, value_name = "BY", conflicts_with_all = ["vertex_colors", "udim"],
          value_parser = parse::one_of([("material", BakeTarget::Materials), ("object", BakeTarget::Objects)]))]
    sets: Option<BakeTarget>,
    /// Bake one pass to the vertex colours of OUT.glb, and not to a texture
    #[arg(long, conflicts_with_all = ["size", "margin", "png_bits"])]
    vertex_colors: bool,
    /// Bake each UDIM tile that is used, as {udim} in OUT asks where that is no part
    #[arg(long, requires = "part", conflicts_with = "vertex_colors")]
    udim: bool,
    /// Cover every texel that a triangle touches, or those whose centre it holds
    #[arg(long, default_value = "area",
          value_parser = parse::one_of([("area", Texels::Area), ("centre", Texels::Centre)]))]
    texels: Texels,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Passes")]
struct PassArgs {
    /// The space of normal and bent-normal
    #[arg(long, value_name = "SPACE", default_value = "tangent",
          value_parser = parse::one_of([("tangent", NormalSpace::Tangent), ("object", NormalSpace::Object)]))]
    normal_space: NormalSpace,
    /// Where a tangent-space normal's green points: up for glTF and OpenGL, down for DirectX
    #[arg(long, default_value = "up", value_parser = parse::one_of([("up", Green::Up), ("down", Green::Down)]))]
    green: Green,
    /// The light that diffuse holds
    #[arg(long, default_value = "both", value_parser = parse::one_of(
          [("direct", LightPaths::Direct), ("indirect", LightPaths::Indirect), ("both", LightPaths::Both),
           ("no-direct-lamps", LightPaths::NoDirectLamps)]))]
    light: LightPaths,
    /// What has a colour of its own in id
    #[arg(long, default_value = "material",
          value_parser = parse::one_of([("material", IdSource::Material), ("object", IdSource::Object), ("vertex-color", IdSource::VertexColor)]))]
    id: IdSource,
    /// How far ao and bent-normal look [default: no limit]
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    ao_distance: Option<f32>,
    /// The thickness that is white [default: a quarter of the object's diagonal]
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    thickness_distance: Option<f32>,
    /// How far around a point curvature is measured [default: a hundredth of that diagonal]
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    curvature_radius: Option<f32>,
    /// The height that is white, and the depth that is black [default: a fiftieth of that diagonal]
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    height_distance: Option<f32>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "High to low")]
#[command(group = clap::ArgGroup::new("high").args(["high_file", "from", "match_names"]).multiple(true))]
struct HighArgs {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file whose objects are shaded in place of the baked ones
    #[arg(long = "high", value_name = "FILE", conflicts_with = "from")]
    high_file: Option<PathBuf>,
    /// An object to shade in place of the baked ones
    #[arg(long, value_name = "NAME")]
    from: Vec<String>,
    /// Bake each NAME_low from NAME_high alone, through NAME_cage if there is one
    #[arg(long)]
    match_names: bool,
    /// How far out rays start, from the surface or from its cage; auto fits a cage to the two meshes [default: 0]
    #[arg(long, value_name = "D|auto", requires = "high", allow_negative_numbers = true, value_parser = extrusion)]
    cage_extrusion: Option<Extrusion>,
    /// An object that rays start on, one for each baked object
    #[arg(long, value_name = "NAME", requires = "high")]
    cage: Vec<String>,
    /// Without a cage, aim rays along averaged normals, which leaves no gap at hard edges
    #[arg(long, requires = "high")]
    average_normals: bool,
    /// How far rays go from their start; 0 is no limit, or that of the fitted cage
    #[arg(
        long,
        value_name = "D",
        default_value_t = 0.0,
        requires = "high",
        allow_negative_numbers = true
    )]
    max_ray_distance: f32,
}

#[derive(Clone, Copy, Debug)]
enum Extrusion {
    Auto,
    Distance(f32),
}

fn extrusion(text: &str) -> std::result::Result<Extrusion, &'static str> {
    match text {
        "auto" => Ok(Extrusion::Auto),
        _ => text.parse().map(Extrusion::Distance).or(Err("it must be a distance, or auto")),
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Checks")]
pub struct CheckArgs {
    /// Write the coverage, overlaps, misses, triangles without UV area, rays from inside and buried texels as JSON
    #[arg(long, value_name = "FILE.json")]
    pub report: Option<PathBuf>,
    /// Write a picture of where they are: red, blue, green, magenta and yellow
    #[arg(long, value_name = "IMAGE")]
    pub mask: Option<PathBuf>,
    /// Exit with 1 if there is any but a buried texel
    #[arg(long)]
    pub strict: bool,
}

impl CheckArgs {
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.report.iter().chain(&self.mask).cloned()
    }

    pub fn is_given(&self) -> bool {
        self.report.is_some() || self.mask.is_some() || self.strict
    }
}

impl HighArgs {
    fn is_given(&self) -> bool {
        self.high_file.is_some() || self.match_names || !self.from.is_empty()
    }
}

impl Args {
    pub fn check_paths(&self, settings: &BakeSettings) -> Result<Paths> {
        let passes: Vec<_> = settings.passes.iter().map(|pass| pass.name()).collect();
        let mut paths = self.runner.paths(&self.output, &passes);
        paths.inputs.extend(self.high.high_file.clone());
        paths.outputs.extend(self.checks.paths());
        self.job.check_paths(&self.scene, paths)
    }

    /// Whether it bakes high to low, and nothing says where the rays start.
    pub fn lacks_extrusion(&self, scene: &Scene) -> bool {
        let high = &self.high;
        let has_cage = !high.cage.is_empty()
            || scene
                .instances
                .iter()
                .any(|it| high.match_names && it.name.to_lowercase().contains("_cage"));
        high.is_given() && high.cage_extrusion.is_none() && !has_cage
    }

    /// Adds the objects of `--high` to a scene, and counts them in the settings.
    pub fn add_high(&self, scene: &mut Scene, settings: &mut BakeSettings) -> Result<()> {
        let Some(path) = &self.high.high_file else { return Ok(()) };
        let high = self.job.import.load_beside(path)?;
        Ok(settings.add_high(scene, high).map_err(|error| error.within(path.display()))?)
    }

    /// Takes the opacity of `pbr` out of a bake that may become a GLB, unless it is named too or there is alpha.
    pub fn drop_needless_opacity(&self, scene: &Scene, settings: &mut BakeSettings) -> Result<()> {
        let is_named = self.pass.contains(&&[BakePass::Opacity][..]);
        let is_implied = !is_named && settings.passes.contains(&BakePass::Opacity);
        let has_files = self.output.output.to_string_lossy().contains("{pass}");
        if is_implied && !has_files && !settings.needs_opacity(scene)? {
            settings.passes.retain(|&pass| pass != BakePass::Opacity);
        }
        Ok(())
    }

    fn passes(&self) -> Result<Vec<BakePass>> {
        if self.pass.is_empty() && (!self.output.ends_in("glb") || self.layout.vertex_colors) {
            let cause = "--pass must say what to bake, unless that is a whole material for OUT.glb";
            return Err(Error::Settings(cause.into()));
        }
        if self.pass.is_empty() || self.pass.contains(&BakePass::PBR) {
            let others = self.pass.concat().into_iter().filter(|it| !BakePass::PBR.contains(it));
            return Ok(BakePass::PBR.iter().copied().chain(others).collect());
        }
        Ok(self.pass.concat())
    }

    fn target(&self) -> Result<BakeTarget> {
        let LayoutArgs { vertex_colors, udim, sets, .. } = self.layout;
        let flagged = [(vertex_colors, BakeTarget::Vertices), (udim, BakeTarget::Udim)];
        let flagged =
            flagged.into_iter().find_map(|(is_given, it)| is_given.then_some(it)).or(sets);
        let target = flagged.or(Tiles::in_name(&self.output.output)?.map(|it| it.target));
        if self.unwrap && target.is_some_and(names::has_sets) {
            let cause =
                "--unwrap lays all the objects out in one picture, so there are no texture sets";
            return Err(Error::Settings(cause.into()));
        }
        Ok(target.unwrap_or_default())
    }

    pub fn settings(&self) -> Result<BakeSettings> {
        let mut all = BakeSettings::default();
        let passes = &self.passes;
        let high = &self.high;
        all.passes = self.passes()?;
        all.target = self.target()?;
        all.objects = self.object.clone();
        all.size = self.output.size;
        all.uv_set = if self.unwrap { 1 } else { self.layout.uv };
        all.margin = self.layout.margin;
        all.texels = self.layout.texels;
        all.mask = self.checks.mask.is_some();
        all.normal_space = passes.normal_space;
        all.green = passes.green;
        all.light = passes.light;
        all.id = passes.id;
        all.ao_distance = passes.ao_distance;
        all.thickness_distance = passes.thickness_distance;
        all.curvature_radius = passes.curvature_radius;
        all.height_distance = passes.height_distance;
        let tracing = self.job.tracing(1, self.device.kernel);
        all.samples = self.runner.samples(self.samples);
        self.noise.apply(&mut all);
        all.bounces = tracing.bounces;
        all.seed = tracing.seed;
        all.mode = tracing.mode;
        if high.is_given() {
            let to_low = all.high_to_low.insert(HighToLow::default());
            to_low.sources = high.from.clone();
            to_low.cages = high.cage.clone();
            to_low.match_names = high.match_names;
            match high.cage_extrusion {
                Some(Extrusion::Auto) => to_low.auto_cage = true,
                Some(Extrusion::Distance(distance)) => to_low.extrusion = distance,
                None => {}
            }
            to_low.average_normals = high.average_normals;
            to_low.max_ray_distance = Some(high.max_ray_distance).filter(|&limit| limit != 0.0);
        }
        Ok(all)
    }
}
