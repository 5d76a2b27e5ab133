//! Brings a packed scene up to date. Packing a new scene is the case in which all has changed.
//!
//! Where an element lies in the arrays depends on the changes before, and nothing that reaches a result
//! does. So any way to a scene gives the same bits.

use std::collections::{BTreeSet, HashMap};

use glam::DAffine3;
use tracer::graph::Reads;

use super::meshes::Meshes;
use super::sky::PackedSky;
use super::{PackOptions, Packed, emitters, lamps, light_tree, narrow, origin, sky};
use crate::error::Result;
use crate::model::Changes;
use crate::{Material, Scene};

/// What became of the instances.
#[derive(Clone, Copy, PartialEq)]
enum Placing {
    /// They are where they were, and so are the leaves of the top level.
    Kept,
    Rebuilt,
    /// They were placed again around another origin.
    Shifted,
}

impl Packed {
    /// Checks the instances that some changes touch, with the boxes that it knows of the other meshes.
    pub(crate) fn validate_instances(&self, scene: &Scene, changes: &Changes) -> Result<()> {
        let measure = |mesh: usize| scene.meshes[mesh].bounds_under(&DAffine3::IDENTITY);
        let is_renumbered = !changes.removed_meshes.is_empty() || self.meshes.all.is_empty();
        let mut known = Vec::new();
        if is_renumbered {
            known.extend(self.meshes.all.iter().map(|mesh| mesh.bounds));
            for &index in &changes.removed_meshes {
                if index < known.len() {
                    known.remove(index);
                }
            }
        }
        let new = HashMap::<_, _>::from_iter(changes.meshes.iter().map(|&it| (it, measure(it))));
        let old = |mesh: usize| match is_renumbered {
            true => known.get(mesh).copied().unwrap_or_else(|| measure(mesh)),
            false => self.meshes.all[mesh].bounds,
        };
        let check = |index| {
            scene.validate_instance(index, |it| new.get(&it).copied().unwrap_or_else(|| old(it)))
        };
        if changes.has_removals {
            return (0..scene.instances.len()).try_for_each(check);
        }
        let reshaped = changes.meshes.iter().flat_map(|&mesh| self.top_level.instances_of(mesh));
        changes.instances.iter().copied().chain(reshaped).try_for_each(check)
    }

    /// Packs the changes of a valid scene. After an error, only a new `Packed` is of any use.
    pub(crate) fn refresh(
        &mut self,
        scene: &Scene,
        changes: &Changes,
        options: &PackOptions,
    ) -> Result<()> {
        let (surfaces, sky) = match changes.sky {
            true => rayon::join(
                || self.refresh_surfaces(scene, changes, options),
                || PackedSky::new(&scene.environment).map(Some),
            ),
            false => (self.refresh_surfaces(scene, changes, options), Ok(None)),
        };
        let (placing, has_new_emitters) = surfaces?;
        sky?.into_iter().for_each(|sky| sky.store(&mut self.arrays, &mut self.constants));
        self.features = self.materials.features().with(scene.environment.features());

        let has_new_lamps = changes.lights || placing == Placing::Shifted;
        if !(has_new_emitters || has_new_lamps || changes.sky || changes.sky_settings) {
            return Ok(());
        }
        sky::set_constants(&scene.environment, &mut self.constants);
        let lamps = lamps::pack(scene, self.origin, &mut self.arrays, &mut self.constants);
        match self.light_split {
            _ if !has_new_emitters && !has_new_lamps => {}
            Some(split) if !has_new_emitters && !lamps.is_empty() => {
                split.set_lamps(&lamps, &mut self.arrays)?
            }
            _ => {
                let is_dark = !has_new_emitters && self.arrays.emitters.is_empty();
                let emitters = if is_dark { Vec::new() } else { emitters::pack(scene, self)? };
                self.light_split =
                    light_tree::pack(emitters, &lamps, scene.dynamic, &mut self.arrays)?;
            }
        }
        Ok(())
    }

    /// All but the sky and the lights. Says too whether the emitters must be packed again.
    fn refresh_surfaces(
        &mut self,
        scene: &Scene,
        changes: &Changes,
        options: &PackOptions,
    ) -> Result<(Placing, bool)> {
        let Self { arrays, constants, materials, meshes, .. } = self;
        let old = || changes.meshes.iter().filter_map(|&mesh| meshes.all.get(mesh));
        let had_emitters = old().any(|it| it.emissive.as_ref().is_some_and(|it| !it.is_empty()));
        let mut has_new_volumes = old().any(|it| it.volume_bounds.is_some());

        let mut stale = changes.shown_materials(scene);
        stale.extend(meshes.refresh(scene, changes, arrays)?);
        let effects = materials.refresh(
            scene,
            changes,
            &stale,
            |it| meshes.has_colors(it),
            arrays,
            constants,
        )?;
        if constants.graphs.reads.intersects(Reads::OBJECT_POSITION) {
            meshes.pack_positions(scene, changes, &mut arrays.object_positions)?;
        } else {
            arrays.object_positions.clear();
        }
        let reflagged = Vec::from_iter(Meshes::using(scene, &effects.leaves));
        for &mesh in &reflagged {
            meshes.all[mesh]
                .bvh
                .iter()
                .for_each(|it| it.stored.set_flags(scene, &effects.leaves, arrays));
        }
        for &mesh in reflagged.iter().chain(&changes.meshes) {
            has_new_volumes |= meshes.all[mesh].measure_volumes(scene, &scene.meshes[mesh]);
        }

        let placing = self.place(scene, changes, options)?;
        let Self { arrays, constants, meshes, top_level, .. } = self;
        meshes.mark_facets(scene, changes, arrays);
        let is_copied = |it: usize| !top_level.placements[it].shared;
        if placing == Placing::Kept
            && reflagged.iter().any(|&it| top_level.instances_of(it).any(is_copied))
        {
            top_level.set_flags(scene, &effects.leaves, arrays);
        }
        if placing != Placing::Kept || has_new_volumes {
            constants.glass.volume_bounds = top_level.volume_bounds(meshes);
        }
        let has_new_emitters = self.forget_emitters(scene, changes, &effects.emission, placing);
        Ok((placing, had_emitters || has_new_emitters))
    }

    /// Places the instances that have changed, or whose meshes have.
    fn place(
        &mut self,
        scene: &Scene,
        changes: &Changes,
        options: &PackOptions,
    ) -> Result<Placing> {
        let Self { arrays, meshes, top_level, .. } = self;
        let can_follow =
            |&mesh: &usize| scene.dynamic && top_level.can_follow(mesh, meshes, arrays);
        if !changes.has_instances() && changes.meshes.iter().all(can_follow) {
            top_level.follow(scene, &changes.meshes, meshes, arrays)?;
            return Ok(Placing::Kept);
        }
        let old = std::mem::replace(&mut self.origin, origin::choose(scene, &options.focus)?);
        self.constants.graphs.origin = narrow(self.origin);
        top_level.rebuild(scene, options, self.origin, meshes, arrays)?;
        Ok(if self.origin == old { Placing::Rebuilt } else { Placing::Shifted })
    }

    /// Drops the emissive triangles that may be wrong now. Returns whether any emitter may be.
    fn forget_emitters(
        &mut self,
        scene: &Scene,
        changes: &Changes,
        materials: &BTreeSet<usize>,
        placing: Placing,
    ) -> bool {
        let has = |mesh: usize, quality: fn(&Material) -> bool| {
            let materials =
                scene.meshes[mesh].primitives.iter().map(|it| &scene.materials[it.material]);
            materials.filter(|it| it.is_light()).any(quality)
        };
        let emits = |mesh| has(mesh, |_| true);
        let mut stale = Vec::from_iter(Meshes::using(scene, materials));
        let mut are_stale = !stale.is_empty() || changes.meshes.iter().any(|&mesh| emits(mesh));
        if placing != Placing::Kept {
            let gave_light =
                |index: usize| self.arrays.instances[index].first_emitter != tracer::NONE;
            // An emitter names its leaf, which has moved if it is in the top level.
            let mut placed = self.top_level.placements.iter().enumerate();
            are_stale |= changes.has_removals
                || placing == Placing::Shifted
                || changes
                    .instances
                    .iter()
                    .any(|&it| gave_light(it) || emits(scene.instances[it].mesh))
                || placed.any(|(index, it)| gave_light(index) && !(scene.dynamic && it.shared));
        }
        if !scene.dynamic && (are_stale || !changes.images.is_empty()) {
            // They share one budget of lookups, which grows with the images.
            stale.extend(0..scene.meshes.len());
            are_stale = true;
        } else if are_stale && placing != Placing::Kept {
            stale.extend(
                (0..scene.meshes.len()).filter(|&it| has(it, Material::emission_follows_geometry)),
            );
        }
        stale
            .into_iter()
            .for_each(|mesh| emitters::forget(&mut self.meshes.all[mesh], &mut self.arrays));
        are_stale
    }
}
