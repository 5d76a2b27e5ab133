//! Small built-in jobs, and the digests that this numerics version gives them on every machine.
//!
//! Two devices of one host share the importer, the codecs and the BVH builder, so comparing them cannot
//! show that this host prepares a scene differently. These digests can.
//!
//! The files beside this one are frozen. `png.glb` has RGBA, palette and 16-bit images, `jpeg.glb` has
//! subsampled, progressive and grey ones, and `draco.glb` has quantised positions, normals and UVs.

use std::fs;
use std::path::Path;

use device_api::Device;
use scene::graph::Shader;
use scene::{Environment, ImportOptions, MaterialInput, Scene};
use scene::{Light, LightKind};

use super::clean::through_networks;
use crate::example::shaded;
use crate::{
    BakePass, BakeSettings, Denoise, Error, HighToLow, LightPaths, LightmapSettings, Picture,
    RenderPass, RenderSettings, Result, Tracing, UnwrapSettings, bake, evaluate_sky, example_scene,
    render, unwrap,
};

/// A line that names the numerics version, then a job's digest and name on each line.
const DIGESTS: &str = include_str!("digests.txt");

macro_rules! embed {
    ($($name:literal),*) => { &[$(($name, include_bytes!($name))),*] };
}

const FILES: &[(&str, &[u8])] = embed![
    "clearcoat.glb",
    "dents.png",
    "draco.glb",
    "glass.glb",
    "jpeg.glb",
    "marble.json",
    "nodes.json",
    "paired.glb",
    "png.glb",
    "sky.json"
];

type Run = fn(&Jobs) -> Result<String>;

const JOBS: &[(&str, Run)] = &[
    ("render", |jobs| jobs.render(&example_scene())),
    ("many samples", |jobs| jobs.render_with(&example_scene(), [2, 2], 4200, 1)),
    ("sky graph", |jobs| {
        let mut scene = jobs.painted_example("marble.json")?;
        let sky = evaluate_sky(jobs.device, &jobs.shader("sky.json")?, &mut ())?;
        scene.environment = Environment::Map(sky);
        jobs.render(&scene)
    }),
    ("bake", |jobs| {
        use BakePass::*;
        let passes = [AmbientOcclusion, BentNormal, Curvature, Thickness, Shadow, Normal, Combined];
        jobs.bake(&example_scene(), "Vase", &passes, None)
    }),
    ("glass", |jobs| jobs.render(&jobs.load("glass.glb")?)),
    ("clearcoat", |jobs| jobs.render(&jobs.load("clearcoat.glb")?)),
    ("every lobe", |jobs| jobs.render(&shaded::with_all_lobes())),
    ("panes", |jobs| jobs.render(&shaded::glazed(false))),
    ("shadows through glass", |jobs| jobs.render(&shaded::glazed(true))),
    ("graph", |jobs| jobs.render(&jobs.painted_example("nodes.json")?)),
    ("high to low", |jobs| {
        use BakePass::*;
        let high = HighToLow { match_names: true, ..HighToLow::default() };
        let passes = [Normal, AmbientOcclusion, Albedo, Diffuse];
        jobs.bake(&jobs.load("paired.glb")?, "Tile_low", &passes, Some(high))
    }),
    ("auto cage", |jobs| {
        use BakePass::*;
        let high =
            HighToLow { sources: vec!["Jar".into()], auto_cage: true, ..HighToLow::default() };
        let passes = [Normal, Albedo, Height, WorldNormal, ScaledPosition];
        jobs.bake(&shaded::boxed_jar(), "Box", &passes, Some(high))
    }),
    ("diffuse", |jobs| jobs.bake(&example_scene(), "Jar", &[BakePass::Diffuse], None)),
    ("adaptive and filtered", |jobs| {
        let tracing =
            Tracing { samples: 40, noise: Some(0.04), clamp: Some(4.0), ..Tracing::default() };
        let denoise = Some(Denoise::Filter);
        let settings =
            RenderSettings { size: [22, 13], tracing, denoise, ..RenderSettings::default() };
        Ok(render(jobs.device, &shaded::glazed(false), &settings, &mut ())?.stats.digest)
    }),
    ("filtered bake", |jobs| {
        let settings = BakeSettings {
            objects: vec!["Vase".into()],
            passes: vec![BakePass::Combined, BakePass::BentNormal],
            size: [16, 16],
            samples: Some(24),
            noise: Some(0.05),
            denoise: Some(Denoise::Filter),
            ..BakeSettings::default()
        };
        Ok(bake(jobs.device, &example_scene(), &settings, &mut ())?.stats.digest)
    }),
    ("lightmaps", |jobs| {
        let mut scene = example_scene();
        let size = scene.bounds().map_or(1.0, |bounds| bounds.min.distance(bounds.max) as f32);
        let position = scene::glam::dvec3(0.5, 2.0, 1.0);
        scene.lights = vec![Light::new(LightKind::Point { position }, [2.0; 3])];
        scene.lights[0].radius = 0.2;
        let layout = UnwrapSettings { density: Some(24.0 / size), ..UnwrapSettings::default() };
        let atlas = unwrap(&scene, &layout)?.pack()?;
        let light = LightPaths::NoDirectLamps;
        let all = LightmapSettings { light, directional: true, probes: Some(size / 2.0) };
        let settings = BakeSettings { samples: Some(2), ..all.prepare(&mut scene, atlas)? };
        Ok(bake(jobs.device, &scene, &settings, &mut ())?.stats.digest)
    }),
    ("preview", |jobs| {
        let mut scene = shaded::glazed(false);
        scene.environment = crate::studio_sky();
        let (mut staging, mut settings) = crate::Staging::preview();
        staging.view.f_stop = Some(0.5);
        (settings.size, settings.tracing.samples) = ([24, 18], 8);
        staging.apply(jobs.device, &mut scene, &mut settings, None)?;
        Ok(render(jobs.device, &scene, &settings, &mut ())?.stats.digest)
    }),
    ("networks", |jobs| {
        let tracing = Tracing { samples: 2, ..Tracing::default() };
        let passes = RenderPass::ALL.into();
        let settings =
            RenderSettings { size: [32, 18], tracing, passes, ..RenderSettings::default() };
        let noisy = render(jobs.device, &example_scene(), &settings, &mut ())?.pictures;
        Ok(Picture::digest(&through_networks(jobs.device, &noisy)?))
    }),
    ("PNG", |jobs| jobs.render(&jobs.load("png.glb")?)),
    ("JPEG", |jobs| jobs.render(&jobs.load("jpeg.glb")?)),
    ("Draco", |jobs| jobs.render(&jobs.load("draco.glb")?)),
];

/// The digest that a device gave for a built-in job, beside the one that it should have given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PinnedRun {
    /// The job's name, such as `glass` or `JPEG`.
    pub job: &'static str,
    /// The digest of the pictures that the device gave.
    pub digest: String,
    /// The job's digest in this [`NUMERICS_VERSION`](crate::NUMERICS_VERSION).
    pub expected: &'static str,
}

/// Imports, renders and bakes some small built-in scenes, whose digests are the same on every host and
/// device. The scenes pass through a temporary folder.
///
/// # Errors
///
/// Those of the jobs, and [`Error::Output`] if that folder cannot be written. A wrong digest is not one.
pub fn pinned_parity(device: &dyn Device) -> Result<Vec<PinnedRun>> {
    let unwritten = |cause| Error::Output { path: std::env::temp_dir(), cause };
    let folder = tempfile::tempdir().map_err(unwritten)?;
    for (name, bytes) in FILES {
        fs::write(folder.path().join(name), bytes).map_err(unwritten)?;
    }
    let jobs = Jobs { device, folder: folder.path() };
    let run = |&(job, run): &(&'static str, Run)| {
        let mut lines = DIGESTS.lines().filter_map(|line| line.split_once("  "));
        let expected = lines.find(|&(_, name)| name == job).map_or("none", |(digest, _)| digest);
        Ok(PinnedRun { job, digest: super::quietly(|| run(&jobs))?, expected })
    };
    JOBS.iter().map(run).collect()
}

/// Where the jobs run, and where their files are.
struct Jobs<'a> {
    device: &'a dyn Device,
    folder: &'a Path,
}

impl Jobs<'_> {
    fn load(&self, name: &str) -> Result<Scene> {
        let mut scene = Scene::load(self.folder.join(name))?;
        scene.environment = Environment::Color([0.5, 0.75, 1.0]);
        Ok(scene)
    }

    fn shader(&self, name: &str) -> Result<Shader> {
        Ok(Shader::load(self.folder.join(name), &ImportOptions::default())?)
    }

    /// The example, with this graph for the vase's base colour.
    fn painted_example(&self, graph: &str) -> Result<Scene> {
        let mut scene = example_scene();
        let vase = scene.find_materials("Vase")?;
        scene.set_shader(&vase, MaterialInput::BaseColor, &self.shader(graph)?)?;
        Ok(scene)
    }

    fn render(&self, scene: &Scene) -> Result<String> {
        self.render_with(scene, [32, 18], 8, Tracing::default().bounces)
    }

    fn render_with(
        &self,
        scene: &Scene,
        size: [u32; 2],
        samples: u32,
        bounces: u32,
    ) -> Result<String> {
        let tracing = Tracing { samples, bounces, ..Tracing::default() };
        let settings = RenderSettings { size, tracing, ..RenderSettings::default() };
        Ok(render(self.device, scene, &settings, &mut ())?.stats.digest)
    }

    fn bake(
        &self,
        scene: &Scene,
        object: &str,
        passes: &[BakePass],
        high_to_low: Option<HighToLow>,
    ) -> Result<String> {
        let settings = BakeSettings {
            objects: vec![object.into()],
            passes: passes.into(),
            size: [16, 16],
            samples: Some(8),
            high_to_low,
            ..BakeSettings::default()
        };
        Ok(bake(self.device, scene, &settings, &mut ())?.stats.digest)
    }
}
