//! Bakes and lightmaps.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use kiln::scene::{GlbEdits, ImportOptions};
use kiln::{
    Atlas, BakePass, BakeSettings, BakeTarget, Error, Green, HighToLow, IdSource, LightPaths,
    LightmapSettings, Lightmaps, NormalSpace, OutputFile, Texels, Tracing, UnwrapSettings,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::jobs::Named;
use crate::keywords::{Keywords, convert, one_of};
use crate::options::{self, Light, Machine};
use crate::output::{Output, is_same_file, spare_inputs};
use crate::pictures;
use crate::scene::Scene;
use crate::worker::{self, Interrupt, raise, refuse};

/// A scene's file, and a GLB that is made of it.
struct WriteBack {
    source: PathBuf,
    options: ImportOptions,
    file: OutputFile,
}

impl WriteBack {
    fn new(scene: &Scene, path: impl Into<PathBuf>) -> PyResult<Self> {
        let (source, options) = scene
            .origin()
            .ok_or_else(|| refuse("a GLB is made of a scene's file, so the scene must be loaded from a file, and only its light changed"))?;
        Ok(Self { source, options, file: OutputFile::new(path).map_err(raise)? })
    }

    fn write(&self, edits: &GlbEdits) -> kiln::Result<()> {
        let glb = edits.apply(&self.source, &self.options)?;
        self.file.write(|file| file.write_all(&glb))
    }
}

/// What both kinds take of sampling and noise.
struct Sampling {
    samples: Option<u32>,
    tracing: Tracing,
    denoise: Option<kiln::Denoise>,
    weights: Option<PathBuf>,
}

impl Sampling {
    fn take(
        keywords: &Keywords,
        machine: &Machine,
        mut denoise: Option<kiln::Denoise>,
    ) -> PyResult<Self> {
        let mut tracing = Tracing::default();
        options::tracing(keywords, &mut tracing)?;
        options::denoiser(keywords, &mut denoise)?;
        Ok(Self {
            samples: keywords.take("samples")?.or(machine.samples()),
            tracing,
            denoise,
            weights: keywords.take("weights")?,
        })
    }

    fn apply(self, to: &mut BakeSettings) {
        let Tracing { bounces, seed, noise, clamp, mode, .. } = self.tracing;
        (to.bounces, to.seed, to.noise, to.clamp, to.mode) = (bounces, seed, noise, clamp, mode);
        (to.samples, to.denoise, to.weights) =
            (self.samples.or(to.samples), self.denoise, self.weights);
    }
}

fn passes(names: &[String]) -> PyResult<Vec<BakePass>> {
    let mut passes =
        Vec::from(if names.iter().any(|name| name == "pbr") { BakePass::PBR } else { &[] });
    for name in names.iter().filter(|&name| name != "pbr") {
        let pass = one_of("a pass", name, BakePass::ALL.iter().map(|&it| (it.name(), it)))?;
        passes.extend((!passes.contains(&pass)).then_some(pass));
    }
    Ok(passes)
}

fn settings(keywords: &Keywords, has_high: bool) -> PyResult<BakeSettings> {
    let mut all = BakeSettings::default();
    all.objects = keywords.names("object")?.unwrap_or_default();
    all.size = keywords.size("size")?.unwrap_or(all.size);
    keywords.set("uv", &mut all.uv_set)?;
    keywords.set("margin", &mut all.margin)?;
    keywords.choose(
        "sets",
        &mut all.target,
        [("material", BakeTarget::Materials), ("object", BakeTarget::Objects)],
    )?;
    for (name, target) in [("udim", BakeTarget::Udim), ("vertex_colors", BakeTarget::Vertices)] {
        if keywords.take(name)? == Some(true)
            && std::mem::replace(&mut all.target, target) != BakeTarget::default()
        {
            return Err(refuse("sets, udim and vertex_colors exclude each other"));
        }
    }
    keywords.choose(
        "texels",
        &mut all.texels,
        [("area", Texels::Area), ("centre", Texels::Centre)],
    )?;
    keywords.choose(
        "normal_space",
        &mut all.normal_space,
        [("tangent", NormalSpace::Tangent), ("object", NormalSpace::Object)],
    )?;
    keywords.choose("green", &mut all.green, [("up", Green::Up), ("down", Green::Down)])?;
    let paths = [
        ("both", LightPaths::Both),
        ("direct", LightPaths::Direct),
        ("indirect", LightPaths::Indirect),
        ("no-direct-lamps", LightPaths::NoDirectLamps),
    ];
    keywords.choose("light", &mut all.light, paths)?;
    let ids = [
        ("material", IdSource::Material),
        ("object", IdSource::Object),
        ("vertex-color", IdSource::VertexColor),
    ];
    keywords.choose("id", &mut all.id, ids)?;
    (all.ao_distance, all.thickness_distance) =
        (keywords.take("ao_distance")?, keywords.take("thickness_distance")?);
    (all.curvature_radius, all.height_distance) =
        (keywords.take("curvature_radius")?, keywords.take("height_distance")?);

    let mut high = HighToLow::default();
    high.sources = keywords.names("from_")?.unwrap_or_default();
    high.cages = keywords.names("cage")?.unwrap_or_default();
    keywords.set("match_names", &mut high.match_names)?;
    keywords.set("average_normals", &mut high.average_normals)?;
    high.max_ray_distance = keywords.take("max_ray_distance")?.filter(|&limit| limit != 0.0);
    match keywords.object("cage_extrusion")? {
        Some(value) if value.extract::<String>().is_ok_and(|word| word == "auto") => {
            high.auto_cage = true
        }
        Some(value) => high.extrusion = convert("cage_extrusion", &value)?,
        None => {}
    }
    let is_projected = has_high || high.match_names || !high.sources.is_empty();
    if !is_projected && high != HighToLow::default() {
        return Err(refuse("a cage and its rays need high, from_ or match_names"));
    }
    if is_projected
        && !high.auto_cage
        && high.extrusion == 0.0
        && high.cages.is_empty()
        && !high.match_names
    {
        let advice =
            "rays start on the low mesh and miss what stands out; set cage_extrusion=\"auto\"";
        keywords.py().import("kiln._errors")?.call_method1("warn", (advice,))?;
    }
    all.high_to_low = is_projected.then_some(high);
    Ok(all)
}

/// For each picture in order, its pass, and its set or tile if the bake has those.
fn keys(settings: &BakeSettings, tiles: &[u32], sets: &[String]) -> Vec<String> {
    let labels = match settings.target {
        BakeTarget::Udim => tiles.iter().map(|tile| format!(".{tile}")).collect(),
        _ if sets.is_empty() => vec![String::new()],
        _ => Vec::from_iter(sets.iter().map(|set| format!(".{set}"))),
    };
    settings
        .passes
        .iter()
        .flat_map(|pass| labels.iter().map(|label| format!("{}{label}", pass.name())))
        .collect()
}

#[pyfunction]
pub fn bake<'py>(
    scene: &Scene,
    high: Option<&Scene>,
    given: &Bound<'py, PyDict>,
) -> PyResult<Named<'py>> {
    let (py, keywords) = (given.py(), Keywords::new(given)?);
    let (machine, light, output) =
        (Machine::take(&keywords)?, Light::take(&keywords)?, Output::take(&keywords)?);
    let mut settings = settings(&keywords, high.is_some())?;
    Sampling::take(&keywords, &machine, None)?.apply(&mut settings);
    let names = keywords.names("passes")?.or(output.glb().map(|_| vec!["pbr".into()]));
    let names = names.ok_or_else(|| {
        refuse("passes must say what to bake, unless that is a whole material for a GLB")
    })?;
    settings.passes = passes(&names)?;
    let may_drop_opacity =
        output.glb().is_some() && !names.iter().any(|name| name == BakePass::Opacity.name());
    let folder = (keywords.take("unwrap")? == Some(true)).then(tempfile::tempdir).transpose()?;
    let progress = keywords.progress()?;
    keywords.finish()?;
    let unwrapped = folder
        .as_ref()
        .map(|it| WriteBack::new(scene, it.path().join("unwrapped.glb")))
        .transpose()?;
    if unwrapped.is_some() && settings.target != BakeTarget::default() {
        return Err(refuse("unwrap lays all the objects out in one picture"));
    }
    let mut glb = output.glb().map(|path| WriteBack::new(scene, path)).transpose()?;
    settings.check().map_err(raise)?;

    let (mut scene, high) = (scene.current(), high.map(Scene::current));
    let (pictures, rest) = worker::run(py, Interrupt::Leaves, progress, move |watch| {
        let _folder = folder;
        let checkpoint = machine.checkpoint.as_deref();
        if let Some(glb) = &glb {
            settings.check_glb()?;
            spare_inputs(glb.file.path(), &scene, checkpoint, Some(&glb.source))?;
        }
        let replaces_source =
            glb.as_ref().is_some_and(|it| is_same_file(it.file.path(), &it.source));
        let original = scene.clone();
        if let Some(copy) = &unwrapped {
            let objects = settings.objects_to_unwrap(&scene)?;
            let atlas = Atlas::filling(Arc::make_mut(&mut scene), &objects, settings.size)?;
            copy.write(&atlas.separate_edits(&scene))?;
            let mut reloaded = kiln::Scene::load_with(copy.file.path(), &copy.options)?;
            (reloaded.environment, reloaded.lights) =
                (scene.environment.clone(), scene.lights.clone());
            (scene, settings.uv_set) = (Arc::new(reloaded), 1);
            glb.iter_mut().for_each(|glb| glb.source = copy.file.path().into());
        }
        let own_objects = scene.instances.len();
        if let Some(high) = high {
            glb.iter().try_for_each(|glb| spare_inputs(glb.file.path(), &high, None, None))?;
            settings.add_high(Arc::make_mut(&mut scene), Arc::unwrap_or_clone(high))?;
        }
        light.apply(&mut scene)?;
        if may_drop_opacity
            && settings.passes.contains(&BakePass::Opacity)
            && !settings.needs_opacity(&scene)?
        {
            settings.passes.retain(|&pass| pass != BakePass::Opacity);
        }
        if let Some(glb) = &glb {
            settings.check_write_back(Arc::make_mut(&mut scene), &glb.source, &glb.options)?;
        } else if output.path.is_some() {
            let tiles = if settings.target == BakeTarget::Udim {
                settings.tiles(&scene)?
            } else {
                Vec::new()
            };
            let has_sets = matches!(settings.target, BakeTarget::Materials | BakeTarget::Objects);
            let sets = if has_sets { settings.sets(&scene)? } else { Vec::new() };
            let keys = keys(&settings, &tiles, &sets);
            [&original, &scene]
                .into_iter()
                .try_for_each(|it| output.check(&keys, it, checkpoint))?;
        }
        drop(original);
        let baked = machine.runner(&machine.devices.open()?).bake(&scene, &settings, watch)?;
        if let Some(glb) = &glb {
            let scene = Arc::make_mut(&mut scene);
            scene.instances.truncate(own_objects);
            let mut edits = baked.edits(scene, &settings, &output.display)?;
            unwrapped.iter().for_each(|_| edits.prefer_first_uv_set());
            edits.leave_out(if replaces_source { &[] } else { &baked.replaced });
            glb.write(&edits)?;
        }
        baked.report.faults().iter().for_each(|fault| tracing::warn!("{fault}"));
        let pictures = Vec::from_iter(
            keys(&settings, &baked.tiles, &baked.sets).into_iter().zip(baked.pictures),
        );
        if glb.is_none() {
            output.write(&pictures)?;
        }
        Ok((pictures, json!({"stats": baked.stats, "report": baked.report})))
    })?;
    Ok((pictures::arrays(py, pictures)?, rest.to_string()))
}

/// The pictures are named by their kind, in the order of the pages.
#[pyfunction]
pub fn lightmap<'py>(scene: &Scene, given: &Bound<'py, PyDict>) -> PyResult<Named<'py>> {
    let (py, keywords) = (given.py(), Keywords::new(given)?);
    let (machine, light) = (Machine::take(&keywords)?, Light::take(&keywords)?);
    let sampling = Sampling::take(&keywords, &machine, Some(kiln::Denoise::Filter))?;
    let mut layout = UnwrapSettings::default();
    (layout.density, layout.size) = (keywords.take("density")?, keywords.size("size")?);
    keywords.set("padding", &mut layout.padding)?;
    layout.keeps_uvs = keywords.take("anew")? != Some(true);
    layout.objects = keywords.names("object")?.unwrap_or_default();
    let mut wanted = LightmapSettings::default();
    let paths = [
        ("both", LightPaths::Both),
        ("direct", LightPaths::Direct),
        ("indirect", LightPaths::NoDirectLamps),
    ];
    keywords.choose("light", &mut wanted.light, paths)?;
    keywords.set("directional", &mut wanted.directional)?;
    wanted.probes = keywords.take("probes")?;
    let output = Output { path: keywords.take("output")?, display: Default::default() };
    let progress = keywords.progress()?;
    keywords.finish()?;
    if output.path.is_some() && output.glb().is_none() {
        return Err(raise(Error::Settings("the output must end in .glb".into())));
    }
    let glb = output.glb().map(|path| WriteBack::new(scene, path)).transpose()?;
    wanted.check().map_err(raise)?;

    let mut scene = scene.current();
    let (pictures, rest) = worker::run(py, Interrupt::Leaves, progress, move |watch| {
        light.apply(&mut scene)?;
        let mut scene = Arc::unwrap_or_clone(scene);
        let atlas = kiln::unwrap(&scene, &layout)?.pack()?;
        if let Some(glb) = &glb {
            spare_inputs(
                glb.file.path(),
                &scene,
                machine.checkpoint.as_deref(),
                Some(&glb.source),
            )?;
            atlas.edits(&scene).check(&glb.source, &glb.options)?;
        }
        let mut settings = wanted.prepare(&mut scene, atlas)?;
        sampling.apply(&mut settings);
        let baked = machine.runner(&machine.devices.open()?).bake(&scene, &settings, watch)?;
        let mut rest = json!({"stats": baked.stats, "report": baked.report});
        let maps = Lightmaps::new(baked, &settings)?;
        if let Some(glb) = &glb {
            glb.write(&maps.edits(&mut scene)?)?;
        }
        rest["manifest"] = maps.manifest(&scene);
        rest["probes"] = json!(maps.probes.map(|it| {
            json!({"origin": it.origin, "spacing": it.spacing, "counts": it.counts, "harmonics": it.harmonics, "cubes": it.cubes, "inside": it.inside})
        }));
        let kinds = [
            ("pages", maps.pages),
            ("shadow_masks", maps.shadow_masks),
            ("harmonics", maps.harmonics.into_flattened()),
        ];
        Ok((
            kinds
                .into_iter()
                .flat_map(|(kind, all)| all.into_iter().map(move |it| (kind.into(), it)))
                .collect(),
            rest,
        ))
    })?;
    Ok((pictures::arrays(py, pictures)?, rest.to_string()))
}
