//! Cuts the canvas into strips of rows that do not depend on each other, and rasterises any of them.

use std::ops::Range;

use rayon::prelude::*;

use super::face::Face;
use super::layout::{Canvas, Layout};
use super::raster::{Row, cells};
use crate::bake::options::Texels;
use crate::bake::settings::BakeSettings;

const STRIP_ROWS: u32 = 8;

/// The faces, sorted by the strips that they touch.
pub(crate) struct Strips<'a> {
    faces: &'a [Face],
    canvas: &'a Canvas,
    settings: &'a BakeSettings,
    per_tile: u32,
    /// A bin of level `n` serves 2ⁿ strips of a tile. A face is in the lowest level where one or two
    /// bins hold it, so a tall face takes no more memory than a small one.
    levels: Vec<Vec<Vec<u32>>>,
}

impl<'a> Strips<'a> {
    pub(crate) fn new(faces: &'a [Face], canvas: &'a Canvas, settings: &'a BakeSettings) -> Self {
        let per_tile = canvas.size[1].div_ceil(STRIP_ROWS);
        let bins = |level: u32| {
            vec![Vec::new(); canvas.tiles.len() * per_tile.div_ceil(1 << level) as usize]
        };
        let levels = (0..=per_tile.ilog2()).map(bins).collect();
        let mut strips = Self { faces, canvas, settings, per_tile, levels };
        for (index, face) in (0u32..).zip(faces).filter(|(_, face)| face.is_drawn()) {
            let is_own =
                |&tile: &usize| !settings.target.has_sets() || tile == usize::from(face.set);
            for tile in canvas.tiles_near(face.bounds()).filter(is_own) {
                let touched = strips.touched(face, tile);
                if touched.is_empty() {
                    continue;
                }
                let [first, last] = [touched.start, touched.end - 1];
                let level =
                    (0..).find(|level| (last >> level) - (first >> level) <= 1).unwrap_or(0);
                for bin in strips.bin(level, tile, first)..=strips.bin(level, tile, last) {
                    strips.levels[level][bin].push(index);
                }
            }
        }
        strips
    }

    pub(crate) fn len(&self) -> usize {
        self.canvas.tiles.len() * self.per_tile as usize
    }

    fn bin(&self, level: usize, tile: usize, strip: u32) -> usize {
        tile * self.per_tile.div_ceil(1 << level) as usize + (strip >> level) as usize
    }

    /// The strips of the tile of this index that a face's bounds touch.
    fn touched(&self, face: &Face, tile: usize) -> Range<u32> {
        let [width, height] = self.canvas.size;
        let origin = self.canvas.tile_origin(self.canvas.tiles[tile]);
        let [low, high] = face.bounds().map(|corner| corner - origin);
        let rows = cells(low.y..high.y, height);
        if rows.is_empty() || cells(low.x..high.x, width).is_empty() {
            return 0..0;
        }
        rows.start / STRIP_ROWS..rows.end.div_ceil(STRIP_ROWS)
    }

    /// Rasterises some strips on all cores. It keeps only what `keep` makes of each one's records.
    pub(crate) fn map<T: Send>(
        &self,
        strips: impl IntoParallelIterator<Item = usize>,
        keep: impl Fn(Layout) -> T + Send + Sync,
    ) -> impl ParallelIterator<Item = T> {
        let Self { faces, settings, .. } = *self;
        let by_centre = settings.texels == Texels::Centre;
        let spreads = settings.passes.iter().any(|&pass| settings.spreads(pass));
        let new_row = move || Row::new(faces, by_centre, spreads);
        strips.into_par_iter().map_init(new_row, move |row, strip| keep(self.draw(row, strip)))
    }

    fn draw(&self, row: &mut Row, strip: usize) -> Layout {
        let [width, height] = self.canvas.size;
        let tile = strip / self.per_tile as usize;
        let strip = strip as u32 % self.per_tile;
        let bins =
            self.levels.iter().enumerate().map(|(level, bins)| &bins[self.bin(level, tile, strip)]);
        let touches = |&face: &u32| self.touched(&self.faces[face as usize], tile).contains(&strip);
        let mut members: Vec<u32> = bins.flatten().copied().filter(touches).collect();
        members.sort();

        let mut layout = Layout::default();
        let rows = strip * STRIP_ROWS..height.min((strip + 1) * STRIP_ROWS);
        for y in rows.filter(|_| !members.is_empty()) {
            let first_pixel = (tile as u32 * height + y) * width;
            row.start(self.canvas.origin(first_pixel), width);
            members.iter().for_each(|&face| row.draw(face));
            row.store(first_pixel, &mut layout);
        }
        layout
    }
}

#[cfg(test)]
mod tests {
    use scene::glam::{DAffine3, dvec2};
    use scene::{Instance, Material, Mesh, Primitive, Scene};

    use super::super::face::faces;
    use super::super::roles::Roles;
    use super::*;

    #[test]
    fn a_tall_face_is_listed_at_most_twice_and_tried_on_few_tiles() {
        let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
        let mut stack = Primitive::new(corners, [[0, 1, 2]; 100], 0);
        stack.uvs[0] = vec![[0.1, 0.1], [0.9, 0.1], [0.1, 0.9]];
        let mut scene = Scene::default();
        scene.materials.push(Material::default());
        scene.meshes.push(Mesh::new("stack", [stack]));
        scene.instances.push(Instance::new("stack", 0, DAffine3::IDENTITY));
        let settings = BakeSettings { size: [1024; 2], ..BakeSettings::default() };
        let targets = Roles::new(&scene, &settings).unwrap().targets;
        let faces = faces(&scene, &targets, &settings).unwrap();
        let canvas = Canvas { size: settings.size, tiles: (1001..=2000).collect() };

        let strips = Strips::new(&faces, &canvas, &settings);
        assert_eq!(strips.levels.iter().flatten().flatten().count(), 2 * 100);
        assert!(canvas.tiles_near(faces[0].bounds()).eq([0]));
        let across = [dvec2(1500.0, -1500.0), dvec2(2100.0, -1000.0)];
        assert!(canvas.tiles_near(across).eq([11, 12, 21, 22]));
    }
}
