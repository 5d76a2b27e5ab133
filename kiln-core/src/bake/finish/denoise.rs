//! Denoises a pass, chart by chart. No texel is read that the chart does not cover.

use denoiser::Method;
use rayon::prelude::*;
use scene::glam::Vec3;

use super::BakeFinishing;
use super::charts::{Chart, Sheet, charts, pack};
use crate::Result;
use crate::bake::pass::BakePass;
use crate::bake::prepare::layout::NONE;
use crate::denoise::cleaner::{Cleaner, PLANES};
use crate::job::kind::Sums;

/// The filter takes two positions to differ when they are this many texels of the chart apart.
const REACH_TEXELS: f64 = 8.0;

/// A pass's records as a denoiser sees them.
pub(super) struct Noisy<'a, F> {
    pub(super) pass: BakePass,
    /// The planes of each record, which is measured.
    pub(super) sums: &'a [[[f32; 4]; 3]],
    /// The sums of [`BakeSettings::guides`](crate::BakeSettings::guides).
    pub(super) guides: &'a [Sums],
    /// From a record's first plane to its value.
    pub(super) resolve: F,
    /// For each record, if any is buried, the one that it shows. Those that show another are left out.
    pub(super) sources: &'a [u32],
}

/// A chart that is ready for its sheet.
struct Drawing {
    /// The record that each texel of its rectangle shows.
    records: Vec<u32>,
    /// What its values are multiplied by on the way in.
    exposure: f32,
    /// The distance at which two of its positions differ.
    reach: f32,
}

impl<F: Fn([f32; 4]) -> Vec3 + Sync> Noisy<'_, F> {
    fn value(&self, record: u32) -> Vec3 {
        (self.resolve)(self.sums[record as usize][0])
    }

    /// The mean of one of the guides.
    fn guide(&self, index: usize, record: u32) -> Vec3 {
        let sums = self.guides[index][record as usize];
        Vec3::from_slice(&sums) / sums[3].max(1.0)
    }

    /// The denoised value of each record that has one, by the cleaner's method of this index.
    pub(super) fn denoise(
        &self,
        bake: &BakeFinishing,
        cleaner: &mut Cleaner,
        index: usize,
    ) -> Result<Vec<Vec3>> {
        let atlas = (bake.canvas, bake.layout);
        let denoising = cleaner.denoising();
        let is_neural = matches!(denoising.methods[index], Method::Network(_));
        let shaded = (0..self.sums.len() as u32).into_par_iter().filter(|&it| {
            self.sums[it as usize][0][3] > 0.0
                && self.sources.get(it as usize).is_none_or(|&source| source == it)
        });
        let mut charts = charts(atlas, &bake.seams.islands, shaded, is_neural);
        // A network would make something of nothing.
        charts.retain(|chart| chart.records.iter().any(|&record| self.value(record) != Vec3::ZERO));

        let mut values = vec![Vec3::ZERO; self.sums.len()];
        for chart in charts.extract_if(.., |chart| chart.records.len() == 1) {
            values[chart.records[0] as usize] = self.value(chart.records[0]);
        }
        for sheet in pack(&Vec::from_iter(charts.iter().map(|chart| chart.size)), denoising.size) {
            let draw = |&(chart, _): &(usize, _)| {
                self.draw(&charts[chart], charts[chart].draw(atlas), is_neural)
            };
            let drawings: Vec<Drawing> = sheet.charts.par_iter().map(draw).collect();
            let cells = Cells::new(&sheet, &charts);
            let fill = |pixel: usize, planes: &mut [[f32; 4]]| {
                if let Some((drawing, texel)) = cells.find(pixel) {
                    self.fill(&drawings[drawing], drawings[drawing].records[texel], planes);
                }
            };
            let clean = cleaner.clean(index, sheet.size, || 1.0, fill)?;
            for (&(chart, [left, top]), drawing) in sheet.charts.iter().zip(&drawings) {
                for &record in &charts[chart].records {
                    let [x, y] = charts[chart].place(atlas, record);
                    let pixel =
                        clean[(top + y) as usize * sheet.size[0] as usize + (left + x) as usize];
                    values[record as usize] = Vec3::from_slice(&pixel) / drawing.exposure;
                }
            }
        }
        values.par_iter_mut().with_min_len(4096).for_each(|value| *value = self.pass.mend(*value));
        Ok(values)
    }

    fn draw(&self, chart: &Chart, records: Vec<u32>, is_neural: bool) -> Drawing {
        if !is_neural {
            return Drawing {
                reach: self.reach(&records, chart.size[0] as usize),
                records,
                exposure: 1.0,
            };
        }
        let value = |[x, y]: [u32; 2]| match records[(y * chart.size[0] + x) as usize] {
            NONE => [0.0; 4],
            record => self.value(record).extend(1.0).to_array(),
        };
        let exposure =
            if self.pass.is_direction() { 1.0 } else { denoiser::exposure(chart.size, value) };
        Drawing { records: chart.mirror(&records), exposure, reach: 0.0 }
    }

    /// From the mean distance between neighbouring texels.
    fn reach(&self, records: &[u32], width: usize) -> f32 {
        let across = records.chunks(width).flat_map(|row| row.iter().zip(&row[1..]));
        let pairs = across.chain(records.iter().zip(&records[width..]));
        let steps = pairs
            .filter(|&(&a, &b)| a != NONE && b != NONE)
            .map(|(&a, &b)| self.guide(1, a).distance(self.guide(1, b)));
        let (sum, count) =
            steps.fold((0.0, 0.0), |(sum, count), step| (sum + f64::from(step), count + 1.0));
        (REACH_TEXELS * sum / f64::max(count, 1.0)) as f32
    }

    fn fill(&self, drawing: &Drawing, record: u32, planes: &mut [[f32; 4]]) {
        if record == NONE {
            return;
        }
        let [first, _, variance] = self.sums[record as usize];
        let mut all = [(Vec3::ZERO, 0.0); PLANES.count as usize];
        all[0] = (self.value(record) * drawing.exposure, 1.0);
        if planes.len() > 1 {
            if self.pass == BakePass::Combined {
                all[PLANES.albedo as usize].0 = self.guide(2, record);
            }
            all[PLANES.normal as usize].0 = self.guide(0, record);
            all[PLANES.variance as usize] = (Vec3::from_slice(&variance) / first[3], variance[3]);
            all[PLANES.position as usize] = (self.guide(1, record), drawing.reach);
        }
        for (plane, (Vec3 { x, y, z }, w)) in planes.iter_mut().zip(all) {
            *plane = [x, y, z, w];
        }
    }
}

/// Finds the chart that a pixel of a sheet lies in.
struct Cells<'a> {
    sheet: &'a Sheet,
    charts: &'a [Chart],
    across: usize,
    /// For each cell, its chart's place among the sheet's.
    places: Vec<u32>,
}

impl<'a> Cells<'a> {
    const SIDE: usize = denoiser::CELL as usize;

    fn new(sheet: &'a Sheet, charts: &'a [Chart]) -> Self {
        let [across, down] = sheet.size.map(|side| (side as usize).div_ceil(Self::SIDE));
        let mut places = vec![NONE; across * down];
        for (place, &(chart, corner)) in (0..).zip(&sheet.charts) {
            let [left, top] = corner.map(|edge| edge as usize / Self::SIDE);
            let [columns, rows] =
                charts[chart].size.map(|side| (side as usize).div_ceil(Self::SIDE));
            (top..top + rows).for_each(|row| places[row * across + left..][..columns].fill(place));
        }
        Self { sheet, charts, across, places }
    }

    /// The chart's place among the sheet's, and the index of the texel in its rectangle.
    fn find(&self, pixel: usize) -> Option<(usize, usize)> {
        let [x, y] = [pixel % self.sheet.size[0] as usize, pixel / self.sheet.size[0] as usize];
        let place = self.places[y / Self::SIDE * self.across + x / Self::SIDE] as usize;
        let &(chart, [left, top]) = self.sheet.charts.get(place)?;
        let [width, height] = self.charts[chart].size.map(|side| side as usize);
        let [x, y] = [x - left as usize, y - top as usize];
        (x < width && y < height).then_some((place, y * width + x))
    }
}
