//! A bake as a job for the runner. Its layers are its passes, and their items are its records.

use device_api::{Budget, Choice, Device, DeviceInfo, KernelSet, Mode, Module, Needs, Plan};
use kernels_ptx::film::noise::Sampling;
use scene::{Scene, ValidScene};

use super::finish::seams::Seams;
use super::finish::{self, BakeFinishing, Baked, stored};
use super::options::{BakeTarget, IdSource, Worded};
use super::pass::BakePass;
use super::prepare::PreparedBake;
use super::prepare::params::PassParams;
use super::prepare::roles::{added_are_named_high, primitives};
use super::session::BakeSession;
use super::settings::{BakeSettings, HighToLow};
use crate::denoise::DENOISE;
use crate::denoise::cleaner::{Cleaner, Denoising};
use crate::job::host_plan::HostNeeds;
use crate::job::kind::{FinishingData, JobSpec, Layer, PreparedJob, Scope, Session, Sums};
use crate::trace::pipeline;
use crate::{Encoding, Result};

/// A bake as it was asked for.
pub(crate) struct BakeSpec<'a> {
    scene: ValidScene<'a>,
    settings: &'a BakeSettings,
}

impl<'a> BakeSpec<'a> {
    pub(crate) fn new(scene: &'a Scene, settings: &'a BakeSettings) -> Result<Self> {
        settings.check()?;
        Ok(Self { scene: ValidScene::new(scene)?, settings })
    }
}

impl<'a> JobSpec for BakeSpec<'a> {
    type Prepared = PreparedBake<'a>;

    const KIND: &'static str = "bake";

    fn scene(&self) -> &Scene {
        &self.scene
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let BakeSettings {
            passes,
            objects,
            target,
            size: [columns, rows],
            uv_set,
            margin,
            texels,
            high_to_low,
            normal_space,
            green,
            light,
            id,
            ao_distance,
            thickness_distance,
            curvature_radius,
            height_distance,
            bounces,
            seed,
            level,
            source_fingerprint: _,
            mask: _,
            samples: _,
            noise: _,
            clamp: _,
            denoise: _,
            weights: _,
            mode: _,
        } = self.settings;
        let names = |names: &[String]| serde_json::json!(names).to_string();
        let word = |word: &str| word.to_owned();
        let mut named = vec![
            ("passes", passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",")),
            ("objects", names(objects)),
            ("size", format!("{columns}x{rows}")),
            ("uv", uv_set.to_string()),
            ("margin", margin.to_string()),
            ("bounces", bounces.to_string()),
            ("seed", seed.to_string()),
            ("target", word(target.word())),
            ("texels", word(texels.word())),
            ("normal-space", word(normal_space.word())),
            ("green", word(green.word())),
            ("light", word(light.word())),
            ("id", word(id.word())),
        ];
        let mut distances = vec![
            ("ao-distance", *ao_distance),
            ("thickness-distance", *thickness_distance),
            ("curvature-radius", *curvature_radius),
            ("height-distance", *height_distance),
        ];
        // Finishing chooses between the other two, but these are other sums.
        let reads_colors = *id == IdSource::VertexColor && passes.contains(&BakePass::Id);
        named.extend(reads_colors.then(|| ("vertex-color-id", word("true"))));
        if let Some(HighToLow {
            sources,
            added_objects,
            match_names,
            cages,
            average_normals,
            auto_cage,
            extrusion,
            max_ray_distance,
        }) = high_to_low
        {
            named.extend([("from", names(sources)), ("cage", names(cages))]);
            // Where names alone give the same roles, the words are those of earlier releases.
            let is_told_by_names = added_are_named_high(&self.scene, *added_objects);
            named.extend(
                (!is_told_by_names && !match_names)
                    .then(|| ("added-objects", added_objects.to_string())),
            );
            named.push(("match-names", match_names.to_string()));
            named.extend(average_normals.then(|| ("average-normals", word("true"))));
            named.extend(auto_cage.then(|| ("auto-cage", word("true"))));
            distances.push(("cage-extrusion", Some(*extrusion)));
            distances.push(("max-ray-distance", *max_ray_distance));
        }
        named.extend(distances.iter().filter_map(|&(name, it)| Some((name, it?.to_string()))));
        named.extend(level.as_ref().map(|level| {
            let bytes = postcard::to_allocvec(&**level).expect("numbers can be written");
            ("layout", format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&bytes)))
        }));
        named.extend(self.settings.tracing().optional_settings());
        named.extend(self.settings.denoiser().map(|it| (DENOISE, word(it.name()))));
        named
    }

    fn finishing_settings(&self) -> Vec<&'static str> {
        vec!["margin", "green", "id", DENOISE]
    }

    fn denoising(&self) -> Result<Option<Denoising>> {
        self.settings.denoising()
    }

    /// The mode of the passes that trace whole paths.
    fn choose(&self, device: &DeviceInfo, budget: Budget) -> Choice {
        let settings = self.settings;
        if !settings.traces_paths() {
            return Choice::because(Mode::Mega, device, "each of these passes is one kernel");
        }
        let texels = settings.size.map(u64::from).iter().product();
        pipeline::choose(
            settings.mode,
            device,
            budget,
            (&self.scene, self.scene.features()),
            texels,
        )
    }

    fn kernels(&self, mode: Mode) -> KernelSet {
        BakeSession::kernels(&self.scene, self.settings, mode)
    }

    fn prepare(&self, scope: Scope) -> Result<Self::Prepared> {
        PreparedBake::new(self.scene, self.settings, scope)
    }
}

impl PreparedJob for PreparedBake<'_> {
    type Output = Baked;

    fn layers(&self) -> Vec<Layer> {
        let layer = |pass: &PassParams| Layer {
            items: self.records(),
            planes: pass.layout.planes(),
            samples: pass.samples,
            grain: pass.grain(),
        };
        self.passes.iter().map(layer).collect()
    }

    fn sampling(&self, layer: usize) -> Option<Sampling> {
        let PassParams { pass, layout, samples, .. } = self.passes[layer];
        layout.is_measured().then(|| Sampling {
            items: self.records(),
            width: 0,
            block_rows: 1,
            planes: layout.planes(),
            albedo: 0,
            value: pass.measured_value(),
            threshold: self.settings.noise.unwrap_or(0.0),
            most: samples,
        })
    }

    fn needs(&self, device: &DeviceInfo, mode: Mode) -> Needs {
        BakeSession::needs(self, device, mode)
    }

    fn open<'a>(
        &'a self,
        device: &'a dyn Device,
        module: &Module,
        mode: Mode,
        plan: &Plan,
    ) -> device_api::Result<Box<dyn Session + 'a>> {
        Ok(Box::new(BakeSession::new(device, module.clone(), self, mode, plan)?))
    }

    fn host_needs(&self, encoding: Encoding) -> HostNeeds {
        let needs = finish::host_needs(self.settings, &self.canvas, self.records(), encoding);
        let [making_seams, seams] = Seams::expected_bytes(self);
        let faces = size_of_val(&self.faces[..]) as u64;
        // Vertex colours give each object a mesh of its own.
        let objects = self.objects.iter().filter(|_| self.settings.target == BakeTarget::Vertices);
        let copied = objects.map(|&object| primitives(self.scene, object).len()).sum();
        HostNeeds {
            encoding: needs.encoding + encoding.document_bytes(self.scene, copied),
            layout: self.listing.unmade_bytes,
            staging: BakeSession::staging_bytes(self),
            finishing: making_seams.max(seams + needs.finishing),
            released: self.packed.bytes() + faces + self.listing.layout.counts().bytes(),
            ..needs
        }
    }

    fn unwritten_bytes(&self, plan: &Plan) -> u64 {
        BakeSession::unwritten_bytes(self, plan)
    }

    fn finish(&self, sums: Vec<Sums>, cleaner: Option<Cleaner>) -> Result<Baked> {
        let _span = tracing::debug_span!("finish").entered();
        BakeFinishing::new(self).finish(sums, cleaner)
    }

    fn finishing_data(&self) -> FinishingData<'_> {
        stored::writer(self)
    }

    /// The seams are copied to their stored form, and that is encoded.
    fn finishing_data_bytes(&self) -> u64 {
        let [making_seams, seams] = Seams::expected_bytes(self);
        making_seams.max(3 * seams)
    }
}
