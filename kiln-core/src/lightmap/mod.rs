//! A level's lightmaps: the bake that makes them, and what engines take of its result.

mod eight_bits;
pub(crate) mod hdr_file;
pub(crate) mod probes;
pub(crate) mod settings;

use std::f32::consts::PI;
use std::sync::Arc;

use rayon::prelude::*;
use scene::{GlbEdits, Scene};
use serde_json::{Value, json};

use self::probes::Probes;
use crate::bake::{Level, MadeFrom};
use crate::error::require;
use crate::write::image_file::require_writer;
use crate::{Atlas, BakePass, BakeSettings, Baked, Content, Picture, Result};

/// A level's light.
///
/// ```
/// let device = kiln::DeviceSpec::Auto.open(None)?;
/// let mut scene = kiln::example_scene();
/// let mut layout = kiln::UnwrapSettings::default();
/// layout.density = Some(2.0);
/// let atlas = kiln::unwrap(&scene, &layout)?.pack()?;
/// let mut settings = kiln::LightmapSettings::default().prepare(&mut scene, atlas)?;
/// settings.samples = Some(2);
/// let baked = kiln::bake(&*device, &scene, &settings, &mut ())?;
/// let lightmaps = kiln::Lightmaps::new(baked, &settings)?;
/// assert_eq!(lightmaps.pages.len(), 1);
/// # Ok::<(), kiln::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lightmaps {
    /// The irradiance over π.
    pub pages: Vec<Picture>,
    /// If lamps are left to the engine, a picture for each page. Each channel is the share of one lamp's light that
    /// arrives.
    pub shadow_masks: Vec<Picture>,
    /// If they were asked for, four pictures `[c, x, y, z]` for each page. In the first two bands of spherical
    /// harmonics, the irradiance over π for a world-space unit normal `n` is `c + x n.x + y n.y + z n.z`.
    pub harmonics: Vec<[Picture; 4]>,
    /// The probes, if they were asked for.
    pub probes: Option<Probes>,
    /// The texels that are too bright for the GLB's 8 bits, since darker ones of their object would band.
    pub clipped_texels: u64,
    level: Arc<Level>,
    /// What white stands for in each instance's rectangle.
    whites: Vec<f32>,
    made_from: Option<MadeFrom>,
}

impl BakeSettings {
    /// Whether they come from [`LightmapSettings::prepare`](crate::LightmapSettings::prepare), or from the merge
    /// of such a bake.
    pub fn is_lightmap(&self) -> bool {
        self.level.is_some()
    }
}

impl Lightmaps {
    /// Takes the result of a bake or of a merge, and the settings that belong to it.
    pub fn new(mut baked: Baked, settings: &BakeSettings) -> Result<Self> {
        let Some(level) = settings.level.clone() else {
            return Err(crate::Error::Settings(
                "the bake is not that of a level's lightmaps".into(),
            ));
        };
        let size = level.atlas.size;
        let pixels = size[0] as usize * size[1] as usize;
        require!(
            settings.passes.contains(&BakePass::Diffuse)
                && baked.tiles.len() == level.atlas.pages as usize
                && baked.pictures.len() == settings.passes.len() * baked.tiles.len()
                && baked.pictures.iter().all(|picture| picture.size() == size)
                && baked.cover.len() == pixels * baked.tiles.len(),
            "the bake was made with other settings"
        );
        let mut take = |pass: BakePass| {
            Vec::from_iter(baked.pictures.extract_if(.., |it| it.pass() == pass.name()))
        };
        let mut pages = take(BakePass::Diffuse);
        let [lamps, harmonics] =
            [BakePass::LAMPS, BakePass::HARMONICS].map(|passes| passes.map(&mut take));
        let probes = level.probes.map(|grid| Probes::new(grid, &level, &pages, &baked.cover));
        pages.truncate(level.pages as usize);

        let each_page = |pictures: &[Vec<Picture>; 4]| 0..pictures[0].len().min(pages.len());
        let rects = level.atlas.rects[..level.objects].par_iter();
        let (whites, clipped): (Vec<f32>, Vec<u64>) = rects
            .map(|rect| {
                let page = rect.and_then(|rect| Some((rect, pages.get(rect.page as usize)?)));
                page.map_or((1.0, 0), |(rect, page)| {
                    eight_bits::white(page, &baked.cover[rect.page as usize * pixels..], rect)
                })
            })
            .unzip();
        Ok(Self {
            shadow_masks: each_page(&lamps).map(|page| shadow_mask(&lamps, page)).collect(),
            harmonics: each_page(&harmonics)
                .filter_map(|page| first_bands(&harmonics, page))
                .collect(),
            pages,
            probes,
            clipped_texels: clipped.iter().sum(),
            level,
            whites,
            made_from: baked.made_from,
        })
    }

    /// The atlas of the scene's own objects.
    pub fn atlas(&self) -> Atlas {
        let Level { atlas, objects, meshes, pages, .. } = &*self.level;
        let (rects, meshes) = (atlas.rects[..*objects].into(), atlas.meshes[..*meshes].into());
        Atlas { rects, meshes, pages: *pages, ..*atlas }
    }

    /// The edits that give the scene's file its lightmap UVs, the pages and `MOZ_lightmap`. The scene loses the
    /// probes that it was prepared with. That of a merge must be the one that the parts were baked from.
    pub fn edits<'a>(&self, scene: &'a mut Scene) -> Result<GlbEdits<'a>> {
        require_writer(true)?;
        scene.validate()?;
        match &self.made_from {
            Some(made_from) => made_from.check(scene)?,
            None => scene.instances.truncate(self.level.objects),
        }
        let mut edit = self.atlas().edit(|instance| PI * self.whites[instance]);
        let png = |(page, picture): (usize, &Picture)| {
            let rects = self.level.atlas.rects.iter().zip(&self.whites);
            let own = rects.filter_map(|(rect, &white)| {
                Some((rect.filter(|it| it.page as usize == page)?, white))
            });
            eight_bits::png(picture, own)
        };
        edit.pages = self.pages.par_iter().enumerate().map(png).collect();
        Ok(GlbEdits::of_atlas(scene, edit))
    }

    /// [`Atlas::manifest`], with the lamp of each channel of the shadow mask.
    pub fn manifest(&self, scene: &Scene) -> Value {
        let mut manifest = self.atlas().manifest(scene);
        let lamps = self.level.lamps.iter();
        manifest["shadow_mask"] = lamps
            .map(
                |it| json!({"light": it.light, "position": it.position, "direction": it.direction}),
            )
            .collect();
        manifest
    }
}

/// A channel without a lamp is 1.
fn shadow_mask(lamps: &[Vec<Picture>; 4], page: usize) -> Picture {
    let lamps = lamps.each_ref().map(|pages| pages.get(page));
    let first = lamps[0].expect("the first lamp has this page");
    let pixel = |index: usize| lamps.map(|lamp| lamp.map_or(1.0, |lamp| lamp.pixels()[index][0]));
    let pixels = (0..first.pixels().len()).into_par_iter().map(pixel).collect();
    Picture::new("shadow mask", Content::Data, first.size(), pixels)
}

/// The passes hold the integrals over π of the radiance, and of that times `(1 + direction) / 2`. Light from
/// one direction gives a surface `¼ + cosine / 2` of itself in these bands.
fn first_bands(passes: &[Vec<Picture>; 4], page: usize) -> Option<[Picture; 4]> {
    let [all, x, y, z] = passes.each_ref().map(|pages| pages.get(page));
    let all = all?;
    let band = |name, pass: &Picture, [own, of_all]: [f32; 2]| {
        let pixel = |(a, b): (&[f32; 4], &[f32; 4])| {
            std::array::from_fn(|i| if i < 3 { own * a[i] + of_all * b[i] } else { a[i] })
        };
        let pixels = pass.pixels().par_iter().zip(all.pixels()).map(pixel).collect();
        Picture::new(name, Content::SignedData, all.size(), pixels)
    };
    let linear = [1.0, -0.5];
    Some([
        band("sh-c", all, [0.25, 0.0]),
        band("sh-x", x?, linear),
        band("sh-y", y?, linear),
        band("sh-z", z?, linear),
    ])
}
