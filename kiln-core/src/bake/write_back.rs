//! Puts a bake into the file that its scene came from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use scene::{Alpha, GlbEdits, ImportOptions, Scene};

use super::finish::Baked;
use super::finish::made_from::shape;
use super::material::Material;
use super::options::{BakeTarget, Green, NormalSpace};
use super::pass::BakePass;
use super::prepare::facts::{Traits, materials};
use super::prepare::roles::{Roles, primitives};
use super::prepare::sets::TextureSets;
use super::prepare::tables::has_own_tangents;
use super::settings::BakeSettings;
use crate::error::require;
use crate::write::image_file::require_writer;
use crate::{Display, Picture, Result};

impl BakeSettings {
    /// Checks that glTF has a place for all that these settings bake.
    pub fn check_glb(&self) -> Result<()> {
        require!(self.target != BakeTarget::Udim, "a GLB cannot hold UDIM tiles");
        if self.target == BakeTarget::Vertices {
            require!(self.passes.len() == 1, "vertex colours hold one pass");
            return Ok(());
        }
        let maps = BakePass::ALL.iter().filter(|pass| pass.glb_map().is_some());
        let maps = maps.map(|pass| pass.name()).collect::<Vec<_>>().join(", ");
        require_writer(true)?;
        for &pass in &self.passes {
            require!(
                pass.glb_map().is_some(),
                "a GLB takes {maps} as maps, not {}; write that to an image or to vertex colours",
                pass.name()
            );
        }
        for (pass, partner) in [
            (BakePass::Roughness, BakePass::Metallic),
            (BakePass::Metallic, BakePass::Roughness),
            (BakePass::Opacity, BakePass::Albedo),
        ] {
            require!(
                !self.passes.contains(&pass) || self.passes.contains(&partner),
                "in a GLB {} shares a map with {}; bake that too",
                pass.name(),
                partner.name()
            );
        }
        require!(
            !self.passes.contains(&BakePass::Normal)
                || (self.normal_space, self.green) == (NormalSpace::Tangent, Green::Up),
            "a GLB's normal map must be in tangent space, with green up"
        );
        Ok(())
    }

    /// Whether any surface that the bake shows has alpha. If none has, [`BakePass::Opacity`] would only cut holes
    /// where rays miss the high mesh, as they do around a fence that is baked to a card.
    pub fn needs_opacity(&self, scene: &Scene) -> Result<bool> {
        scene.validate()?;
        Ok(has_alpha(scene, &Roles::new(scene, self)?.shaded))
    }

    /// Finds, before a bake, whatever would keep it from being written back to the file at `path`.
    /// Returns the files that writing reads. The scene is as it was when this returns.
    pub fn check_write_back(
        &self,
        scene: &mut Scene,
        path: impl AsRef<Path>,
        options: &ImportOptions,
    ) -> Result<Vec<PathBuf>> {
        self.check_glb()?;
        scene.validate()?;
        let objects = Roles::new(scene, self)?.objects();
        self.check_alpha(scene, &objects)?;
        let added = self.high_to_low.as_ref().map_or(0, |high| high.added_objects);
        let added = scene.instances.split_off(scene.instances.len() - added);
        // Tangents may split vertices, and the writer then reads attributes that the load left alone.
        let gets_tangents = self.needs_tangents() && self.target != BakeTarget::Vertices;
        let meshes = meshes_of(scene, if gets_tangents { &objects } else { &[] });
        let originals: Vec<_> = meshes.iter().map(|&mesh| scene.meshes[mesh].clone()).collect();
        let files = add_tangents(scene, &meshes, self.uv_set)
            .and_then(|()| Ok(self.placeholder_edits(scene, &objects)?.check(path, options)?));
        for (mesh, original) in meshes.into_iter().zip(originals) {
            scene.meshes[mesh] = original;
        }
        scene.instances.extend(added);
        files
    }

    /// Edits of the kind that [`Baked::edits`] will give, with no contents.
    fn placeholder_edits<'a>(&self, scene: &'a Scene, objects: &[usize]) -> Result<GlbEdits<'a>> {
        if self.target == BakeTarget::Vertices {
            let mut edits = GlbEdits::new(scene);
            for &object in objects {
                for (index, primitive) in primitives(scene, object).iter().enumerate() {
                    edits.set_colors(object, index, vec![[1.0; 4]; primitive.positions.len()]);
                }
            }
            return Ok(edits);
        }
        self.map_edits(scene, objects, (&[], None), &Display::default())
    }

    /// An object that is baked from itself keeps its alpha mode, and its new base colour must not fill its holes.
    fn check_alpha(&self, scene: &Scene, objects: &[usize]) -> Result<()> {
        let has = |pass| self.passes.contains(&pass) && self.target != BakeTarget::Vertices;
        require!(
            self.high_to_low.is_some()
                || !has(BakePass::Albedo)
                || has(BakePass::Opacity)
                || !has_alpha(scene, objects),
            "a baked material has alpha, which in a GLB shares a map with albedo; bake opacity too"
        );
        Ok(())
    }

    /// Gives each primitive of the objects the maps of its texture set.
    fn map_edits<'a>(
        &self,
        scene: &'a Scene,
        objects: &[usize],
        (pictures, high): (&[Picture], Option<Traits>),
        display: &Display,
    ) -> Result<GlbEdits<'a>> {
        let mut edits = GlbEdits::new(scene);
        let sets = TextureSets::new(scene, objects, self.target)?;
        let pack = |set: usize| {
            let pictures = pictures.iter().skip(set).step_by(sets.pictures()).collect();
            Material { passes: &self.passes, pictures, uv_set: self.uv_set, high }
                .pack(&mut edits, display)
        };
        let maps = Vec::from_iter((0..sets.pictures()).map(pack));
        for &object in objects {
            for (index, primitive) in primitives(scene, object).iter().enumerate() {
                edits.attach_maps(object, index, maps[sets.of(object, primitive.material)]);
            }
        }
        Ok(edits)
    }
}

fn has_alpha(scene: &Scene, instances: &[usize]) -> bool {
    materials(scene, instances).any(|material| material.alpha != Alpha::Opaque)
}

/// The meshes of some objects, each once.
fn meshes_of(scene: &Scene, objects: &[usize]) -> BTreeSet<usize> {
    objects.iter().map(|&object| scene.instances[object].mesh).collect()
}

fn add_tangents(scene: &mut Scene, meshes: &BTreeSet<usize>, uv_set: usize) -> Result<()> {
    for &mesh in meshes {
        for index in 0..scene.meshes[mesh].primitives.len() {
            if !has_own_tangents(scene, &scene.meshes[mesh].primitives[index], uv_set) {
                scene.meshes[mesh].primitives[index].generate_tangents(uv_set)?;
            }
        }
    }
    Ok(())
}

impl Baked {
    /// The edits that attach this bake to its objects, as maps or as vertex colours. `scene` and
    /// `settings` must be those that it was made with, but without any
    /// [added objects](crate::HighToLow::added_objects). A merged bake checks that. The scene gains the tangents that a normal
    /// map was baked in, so that the file gets them too. The file keeps any [high meshes](Baked::replaced).
    ///
    /// ```no_run
    /// let device = kiln::DeviceSpec::Auto.open(None)?;
    /// let settings = Default::default();
    /// let mut scene = kiln::Scene::load("chair.glb")?;
    /// let baked = kiln::bake(&*device, &scene, &settings, &mut ())?;
    /// let edits = baked.edits(&mut scene, &settings, &kiln::Display::default())?;
    /// std::fs::write("baked.glb", edits.apply("chair.glb", &Default::default())?)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn edits<'a>(
        &self,
        scene: &'a mut Scene,
        settings: &BakeSettings,
        display: &Display,
    ) -> Result<GlbEdits<'a>> {
        settings.check_glb()?;
        scene.validate()?;
        let names = settings.passes.iter().flat_map(|pass| self.tiles.iter().map(|_| pass.name()));
        require!(
            names.eq(self.pictures.iter().map(Picture::pass))
                && self.objects.iter().all(|&object| object < scene.instances.len())
                && TextureSets::new(scene, &self.objects, settings.target)?.pictures()
                    == self.tiles.len()
                && self.shape.is_none_or(|own| own == shape(scene, &self.objects)),
            "{OTHER_JOB}"
        );
        match &self.made_from {
            Some(made_from) => made_from.check(scene)?,
            None if self.shape.is_some() => tracing::warn!(
                "these parts are of Kiln 0.1.0, so only the baked triangles are compared with the scene"
            ),
            None => {}
        }
        if settings.target == BakeTarget::Vertices {
            return self.vertex_colors(scene);
        }
        if self.high.is_none() {
            settings.check_alpha(scene, &self.objects)?;
        }
        if settings.needs_tangents() {
            let meshes = meshes_of(scene, &self.objects);
            add_tangents(scene, &meshes, settings.uv_set)?;
        }
        settings.map_edits(scene, &self.objects, (&self.pictures, self.high), display)
    }

    /// A vertex keeps its alpha, which may cut holes, and one that has no value is white.
    fn vertex_colors<'a>(&self, scene: &'a Scene) -> Result<GlbEdits<'a>> {
        let mut edits = GlbEdits::new(scene);
        let mut pixels = self.pictures[0].pixels();
        for &object in &self.objects {
            for (index, primitive) in primitives(scene, object).iter().enumerate() {
                let own = pixels.split_off(..primitive.positions.len());
                require!(own.is_some(), "{OTHER_JOB}");
                let color = |(vertex, &[r, g, b, covered]): (usize, &[f32; 4])| {
                    let alpha = primitive.colors.get(vertex).map_or(1.0, |color| color[3]);
                    if covered > 0.0 { [r, g, b, alpha] } else { [1.0, 1.0, 1.0, alpha] }
                };
                let colors = own.into_iter().flatten().enumerate().map(color);
                edits.set_colors(object, index, colors.collect());
            }
        }
        Ok(edits)
    }
}

const OTHER_JOB: &str = "the bake was made with another scene or other settings";
