//! From a scene and its atlas to the bake of its lightmaps.

use std::sync::Arc;

use scene::{LightKind, Packed, Scene, Visibility};

use super::probes;
use crate::bake::{Level, MaskedLamp};
use crate::error::require;
use crate::{Atlas, BakePass, BakeSettings, BakeTarget, Denoise, LightPaths, Result};

/// What a level's lightmaps hold.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LightmapSettings {
    /// With [`LightPaths::NoDirectLamps`], the first four lamps get a shadow mask.
    pub light: LightPaths,
    /// Whether to bake the first two bands of spherical harmonics too, which takes five times as long.
    pub directional: bool,
    /// The distance between probes, if there are to be any.
    pub probes: Option<f32>,
}

impl LightmapSettings {
    /// Checks all that can be checked without the scene.
    pub fn check(&self) -> Result<()> {
        let spacing = self.probes.unwrap_or(1.0);
        require!(
            spacing.is_normal() && spacing > 0.0,
            "the spacing of probes must be a positive number, not {spacing}"
        );
        Ok(())
    }

    /// The settings for any [`Runner`](crate::Runner), with 256 samples and the filter. Those that concern samples,
    /// noise and bounces may be changed. The scene must have all its lights by now. It gains an object for each
    /// probe, and those that do not [cast](scene::LightmapHints::casts) are hidden from light.
    pub fn prepare(&self, scene: &mut Scene, mut atlas: Atlas) -> Result<BakeSettings> {
        self.check()?;
        scene.validate()?;
        require!(atlas.is_of(scene), "the atlas was made of another scene");
        let (objects, meshes, pages) = (scene.instances.len(), scene.meshes.len(), atlas.pages);
        let probes = self
            .probes
            .map(|spacing| probes::add(scene, &mut atlas, spacing.into()))
            .transpose()?;
        for instance in scene.instances.iter_mut().filter(|instance| !instance.lightmap.casts) {
            instance.visibility = instance.visibility & Visibility::CAMERA;
        }
        let lamps =
            if self.light == LightPaths::NoDirectLamps { masked_lamps(scene) } else { Vec::new() };
        let mut passes = vec![BakePass::Diffuse];
        passes.extend(&BakePass::LAMPS[..lamps.len()]);
        passes.extend(BakePass::HARMONICS.iter().filter(|_| self.directional));
        Ok(BakeSettings {
            passes,
            target: BakeTarget::Udim,
            size: atlas.size,
            margin: 8,
            light: self.light,
            samples: Some(256),
            denoise: Some(Denoise::Filter),
            level: Some(Arc::new(Level { atlas, objects, meshes, pages, probes, lamps })),
            ..BakeSettings::default()
        })
    }
}

fn masked_lamps(scene: &Scene) -> Vec<MaskedLamp> {
    let lamp = |(light, packed): (usize, Option<u32>)| {
        let (position, direction) = match scene.lights[light].kind {
            LightKind::Directional { direction } => (None, Some(direction.into())),
            LightKind::Spot { position, direction, .. } => {
                (Some(position.into()), Some(direction.into()))
            }
            LightKind::Point { position } => (Some(position.into()), None),
            _ => (None, None),
        };
        Some(MaskedLamp { light, packed: packed?, position, direction })
    };
    let mut lamps =
        Vec::from_iter(Packed::lamp_indices(scene).into_iter().enumerate().filter_map(lamp));
    if lamps.len() > BakePass::LAMPS.len() {
        tracing::warn!("the shadow mask holds the first four of {} lamps", lamps.len());
        lamps.truncate(BakePass::LAMPS.len());
    }
    lamps
}
