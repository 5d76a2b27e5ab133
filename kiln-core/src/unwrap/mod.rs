//! Lightmap UVs: each mesh gets one sheet of charts, and each instance a rectangle of a page for that sheet.

pub(crate) mod atlas;
mod charts;
mod pack;
mod second_set;
mod stretch;

use rayon::prelude::*;
use scene::glam::{DMat3, DVec2, UVec2};
use scene::{CornerUvs, Material, Scene, printable};

use self::atlas::{Atlas, AtlasRect};
use self::stretch::Stretch;
use crate::Result;
use crate::error::require;
use crate::limits::check_size;

/// The side of the blocks of compressed textures. No two charts or rectangles share one.
const BLOCK: u32 = 4;

/// The least side of a page, and where none is asked for, the usual and the greatest.
const PAGE_SIDES: [u32; 3] = [64, 2048, 4096];

/// How to lay a scene out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnwrapSettings {
    /// The names of the objects. With none, all that [receive](scene::LightmapHints::receives).
    pub objects: Vec<String>,
    /// The texels to a unit of length in the world. Without it, that follows from the scene's area and triangles.
    pub density: Option<f32>,
    /// The width and height of a page. Without it, a power of two that suits the scene.
    pub size: Option<[u32; 2]>,
    /// Whether, without a density, all is to fill one page.
    pub fills_page: bool,
    /// The free texels around each chart. From 2 up, charts also keep to their own blocks of 4×4.
    pub padding: u32,
    /// Whether a mesh keeps a second UV set that lies in the unit square and has no overlap.
    pub keeps_uvs: bool,
}

impl Default for UnwrapSettings {
    fn default() -> Self {
        Self {
            objects: Vec::new(),
            density: None,
            size: None,
            fills_page: false,
            padding: 2,
            keeps_uvs: true,
        }
    }
}

impl UnwrapSettings {
    /// Checks all that can be checked without the scene.
    pub fn check(&self) -> Result<()> {
        if let Some(density) = self.density {
            require!(
                density.is_normal() && density > 0.0,
                "the density must be a positive number, not {density}"
            );
        }
        let page = self.largest_page();
        check_size(page.into())?;
        let least = PAGE_SIDES[0];
        require!(page.min_element() >= least, "a page needs at least {least} texels a side");
        require!(
            (1..=page.min_element() / 8).contains(&self.padding),
            "the padding must be from 1 to an eighth of a page's side"
        );
        Ok(())
    }

    fn largest_page(&self) -> UVec2 {
        self.size.map_or(UVec2::splat(PAGE_SIDES[2]), UVec2::from)
    }
}

/// A mesh, and those of its instances that get a rectangle.
struct Receiver {
    mesh: usize,
    /// Whether each primitive is laid out.
    primitives: Vec<bool>,
    area: f64,
    placings: Vec<Placing>,
}

#[derive(Clone, Copy)]
struct Placing {
    instance: usize,
    /// Into a world in which one density holds for all.
    matrix: DMat3,
    /// The factor by which that makes lengths greater, on average over the surface.
    scale: f64,
}

/// The charts of a mesh.
#[derive(Clone, Debug)]
struct Sheet {
    uvs: Vec<CornerUvs>,
    /// The part of UV space that a rectangle shows, inside a border of `inset` texels.
    bounds: [DVec2; 2],
    inset: u32,
    /// The texels across those bounds at which the charts have their padding.
    least: DVec2,
    /// Its density there, if that was chosen to fill the page.
    fitted_density: Option<f64>,
}

/// Meshes that have their charts, and instances that know their sizes.
#[derive(Clone, Debug)]
pub struct Unwrapped {
    settings: UnwrapSettings,
    density: f64,
    /// One for each of the scene's meshes.
    sheets: Vec<Option<Sheet>>,
    instances: usize,
    /// An instance, its mesh, and its texels across that mesh's bounds.
    wants: Vec<(usize, usize, DVec2)>,
}

/// Cuts the meshes into charts. The result has the same bits on every host.
///
/// ```
/// let atlas = kiln::unwrap(&kiln::example_scene(), &Default::default())?.pack()?;
/// assert!(atlas.rect(0).is_some_and(|rect| rect.page < atlas.pages()));
/// # Ok::<(), kiln::Error>(())
/// ```
pub fn unwrap(scene: &Scene, settings: &UnwrapSettings) -> Result<Unwrapped> {
    let _span = tracing::debug_span!("unwrap").entered();
    settings.check()?;
    scene.validate()?;
    let receivers = receivers(scene, settings)?;
    let area_of =
        |it: &Receiver| it.area * it.placings.iter().map(|it| it.scale * it.scale).sum::<f64>();
    let area: f64 = receivers.iter().map(area_of).sum();
    let fills_page = settings.fills_page && settings.density.is_none();
    let mut settings = UnwrapSettings { fills_page, ..settings.clone() };
    if !fills_page {
        let density =
            settings.density.map_or_else(|| usual_density(scene, &receivers, area), f64::from);
        return Unwrapped::new(scene, &receivers, &settings, density);
    }
    let page = UVec2::from(*settings.size.get_or_insert([PAGE_SIDES[1] / 2; 2]));
    // Charts seldom fill less than this, and packing enlarges them to fill the rest.
    let mut density = (0.4 * page.as_dvec2().element_product() / area).sqrt();
    for _ in 0..6 {
        let unwrapped = Unwrapped::new(scene, &receivers, &settings, density)?;
        if unwrapped.fits(page, 1.0) {
            return Ok(unwrapped);
        }
        // Padding does not shrink with the charts, so they must shrink by more than the sheets are too large.
        let shrunk =
            (8..32).rev().map(|step| f64::from(step) / 32.0).find(|&it| unwrapped.fits(page, it));
        density *= shrunk.map_or(0.25, |it| it * it.sqrt());
    }
    Err(too_many_charts("the scene", page))
}

/// About as many texels as a page of 1024² holds, and more for a scene of many triangles. It has two digits.
fn usual_density(scene: &Scene, receivers: &[Receiver], area: f64) -> f64 {
    let triangles =
        |it: &Receiver| scene.meshes[it.mesh].triangle_count() * it.placings.len() as u64;
    let texels = 400_000 + receivers.iter().map(triangles).sum::<u64>().min(1_600_000);
    format!("{:.1e}", (texels as f64 / area).sqrt()).parse().expect("it is a number")
}

fn refusal(cause: String) -> crate::Error {
    scene::Error::Invalid { place: Default::default(), cause: printable(&cause) }.into()
}

fn too_many_charts(what: &str, page: UVec2) -> crate::Error {
    let UVec2 { x, y } = page;
    refusal(format!(
        "{what} has too many charts for a page of {x}x{y}; raise the size, or lower the padding if you have set one"
    ))
}

fn receivers(scene: &Scene, settings: &UnwrapSettings) -> Result<Vec<Receiver>> {
    let mut is_named = vec![false; scene.instances.len()];
    for instance in scene.find_instances_of_each(&settings.objects)?.concat() {
        is_named[instance] = true;
    }
    // For each mesh, its instances, and whether any insists on a map.
    let mut users = vec![(Vec::new(), false); scene.meshes.len()];
    for (index, instance) in scene.instances.iter().enumerate() {
        let receives = if settings.objects.is_empty() {
            instance.lightmap.receives
        } else {
            Some(is_named[index])
        };
        let (users, insists) = &mut users[instance.mesh];
        users.extend((receives != Some(false)).then_some(index));
        *insists |= receives == Some(true);
    }
    let receiver = |(mesh, (users, insists)): (usize, (Vec<usize>, bool))| {
        let all = &scene.meshes[mesh].primitives;
        let is_lit =
            |it: &scene::Primitive| insists || shows_diffuse_light(&scene.materials[it.material]);
        let primitives =
            Vec::from_iter(all.iter().map(|it| is_lit(it) && !it.triangles.is_empty()));
        let (area, stretch) = Stretch::of_surface(all, &primitives);
        let placing = |instance: usize| {
            let scene::Instance { transform, lightmap, .. } = scene.instances[instance];
            let matrix = transform.matrix3 * f64::from(lightmap.scale);
            Placing { instance, matrix, scale: stretch.area(matrix).sqrt() }
        };
        let placings =
            Vec::from_iter(users.into_iter().map(placing).filter(|it| it.scale.is_normal()));
        (!placings.is_empty()).then_some(Receiver { mesh, primitives, area, placings })
    };
    let receivers: Vec<_> = users.into_par_iter().enumerate().filter_map(receiver).collect();
    if receivers.is_empty() {
        let rule =
            "glass, skinned and unlit things get none unless their extras have lightmap_receive";
        return Err(refusal(format!("the scene has no object that gets a lightmap; {rule}")));
    }
    Ok(receivers)
}

fn shows_diffuse_light(material: &Material) -> bool {
    let is_glass = material.transmission > 0.5 && material.transmission_texture.is_none();
    !(material.unlit || is_glass)
}

impl Unwrapped {
    fn new(
        scene: &Scene,
        receivers: &[Receiver],
        settings: &UnwrapSettings,
        density: f64,
    ) -> Result<Self> {
        let page = settings.largest_page();
        let is_alone = settings.fills_page
            && page.x == page.y
            && matches!(receivers, [it] if it.placings.len() == 1);
        let lay_out = |receiver: &Receiver| {
            let mesh = &scene.meshes[receiver.mesh];
            let kept =
                settings.keeps_uvs.then(|| second_set::keep(mesh, receiver, settings, density));
            let sheet = match kept.flatten() {
                Some(sheet) => sheet,
                None => charts::cut(mesh, receiver, settings, density, is_alone)?,
            };
            let stretch = Stretch::of_uvs(&mesh.primitives, &sheet.uvs);
            let want = |placing: &Placing| {
                let size =
                    stretch.lengths(placing.matrix) * density * (sheet.bounds[1] - sheet.bounds[0]);
                // At its own size, a sheet keeps to the blocks.
                let is_own =
                    sheet.fitted_density.is_some() || !size.cmpgt(1.05 * sheet.least).any();
                (
                    placing.instance,
                    receiver.mesh,
                    if is_own { sheet.least } else { size.max(sheet.least) },
                )
            };
            Ok((Vec::from_iter(receiver.placings.iter().map(want)), sheet))
        };
        let laid_out: Vec<Result<_>> = receivers.par_iter().with_max_len(1).map(lay_out).collect();
        let mut sheets = vec![None; scene.meshes.len()];
        let mut wants = Vec::new();
        for (receiver, laid_out) in receivers.iter().zip(laid_out) {
            let (own, sheet) = laid_out?;
            wants.extend(own);
            sheets[receiver.mesh] = Some(sheet);
        }
        let density = sheets
            .iter()
            .flatten()
            .find_map(|sheet: &Sheet| sheet.fitted_density)
            .unwrap_or(density);
        let instances = scene.instances.len();
        Ok(Self { settings: settings.clone(), density, sheets, instances, wants })
    }

    fn sheet(&self, mesh: usize) -> &Sheet {
        self.sheets[mesh].as_ref().expect("an instance that wants room has a sheet")
    }

    /// The rectangles in whole blocks, however large.
    fn sizes(&self, growth: f64) -> impl Iterator<Item = UVec2> {
        self.wants.iter().map(move |&(_, mesh, size)| {
            let size = size * growth + 2.0 * f64::from(self.sheet(mesh).inset);
            ((size / f64::from(BLOCK)).ceil().max(DVec2::ONE) * f64::from(BLOCK)).as_uvec2()
        })
    }

    fn fits(&self, page: UVec2, growth: f64) -> bool {
        let sizes = Vec::from_iter(self.sizes(growth));
        sizes.iter().all(|size| size.cmple(page).all()) && pack::pack(&sizes, page, 1).is_some()
    }

    fn page(&self) -> UVec2 {
        let [least, usual, greatest] = PAGE_SIDES;
        let suiting = || {
            let mut sides = (least.ilog2()..usual.ilog2()).map(|power| 1 << power);
            let longest = self.sizes(1.0).map(UVec2::max_element).fold(usual, u32::max);
            let one_page = sides.find(|&side| self.fits(UVec2::splat(side), 1.0));
            UVec2::splat(one_page.unwrap_or(longest.min(greatest).next_power_of_two()))
        };
        self.settings.size.map_or_else(suiting, UVec2::from)
    }

    /// Gives each instance its rectangle, and adds pages as they are needed. An instance that is too large for a
    /// page gets a whole one, at a lower density.
    ///
    /// # Errors
    ///
    /// If the pages would pass [`limits::PAGES`](crate::limits::PAGES), or what a bake can hold.
    pub fn pack(self) -> Result<Atlas> {
        let page = self.page();
        let mut growth = 1.0;
        for halving in (0..10).filter(|_| self.settings.fills_page) {
            let more = growth + 2.0 / f64::from(1 << halving);
            growth = if self.fits(page, more) { more } else { growth };
        }
        let mut sizes = Vec::from_iter(self.sizes(growth));
        let shrunk = sizes.iter().filter(|size| size.cmpgt(page).any()).count();
        if shrunk > 0 {
            tracing::warn!(
                "{shrunk} objects need more than a page of {}x{}, and get a lower density; split them or raise the size",
                page.x,
                page.y
            );
        }
        sizes.iter_mut().for_each(|size| *size = size.min(page));
        if let [only] = &mut sizes[..]
            && self.settings.fills_page
            && (*only * 5).cmpge(page * 4).all()
        {
            *only = page;
        }
        let most = crate::limits::pages(page.into());
        let Some(places) = pack::pack(&sizes, page, most) else {
            let UVec2 { x, y } = page;
            let density = self.density;
            return Err(refusal(format!(
                "at a density of {density} the scene needs more than {most} pages of {x}x{y}; lower the density"
            )));
        };
        let mut rects = vec![None; self.instances];
        for ((&(instance, mesh, _), size), &(number, corner)) in
            self.wants.iter().zip(sizes).zip(&places)
        {
            let Sheet { bounds: [low, high], inset, .. } = *self.sheet(mesh);
            let scale = (size - 2 * inset).as_dvec2() / page.as_dvec2() / (high - low);
            let offset = (corner + inset).as_dvec2() / page.as_dvec2() - low * scale;
            let texels = [corner.x, corner.y, size.x, size.y];
            rects[instance] = Some(AtlasRect {
                page: number,
                scale: scale.into(),
                offset: offset.into(),
                texels,
            });
        }
        Ok(Atlas {
            size: page.into(),
            pages: places.iter().map(|place| place.0 + 1).max().unwrap_or(0),
            density: self.density * growth,
            meshes: self
                .sheets
                .into_iter()
                .map(|sheet| sheet.map_or(Vec::new(), |it| it.uvs))
                .collect(),
            rects,
        })
    }
}
