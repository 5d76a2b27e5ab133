//! Packs the environment, and the tables that sample it.

use std::f64::consts::PI;

use kernel_std::math::{Vec3, Vec4};
use rayon::prelude::*;
use tracer::light::Bin;
use tracer::sampling::brightness;

use super::arrays::{Arrays, Constants};
use crate::error::Result;
use crate::{Environment, EnvironmentMap, memory};

/// The BSDF's samples find an evenly lit sky as well as the sky's own would, so the sky's go to
/// what is brighter than its mean (Karlík et al., "MIS Compensation", 2019). Darker parts keep this
/// share, so that every direction with light has a density.
const LEAST_SHARE: f64 = 1.0 / 1024.0;

/// Against other lights they count with this share, for rooms that see nothing else through their windows.
const DIM_SHARE: f64 = 0.125;

/// A sky is soft while the mean square of its brightness is under this many squares of its mean. One that is even
/// above the horizon and black below has 2, and one with a sun has thousands.
const MOST_SOFT_CONTRAST: f64 = 8.0;

/// Roughly what a map gives in the open, at a strength of 1.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MapIrradiance {
    /// The part that is worth a light sample.
    picked: f64,
    /// All of it if the map is soft, and otherwise 0.
    soft: f64,
}

/// The arrays of a sky's map, or nothing for a sky of one colour.
#[derive(Default)]
pub(super) struct PackedSky {
    texels: Vec<Vec4>,
    bins: Vec<Bin>,
    irradiance: MapIrradiance,
}

impl PackedSky {
    pub(super) fn new(environment: &Environment) -> Result<Self> {
        match environment {
            Environment::Color(_) => Ok(Self::default()),
            Environment::Map(map) => pack_map(map),
        }
    }

    pub(super) fn store(self, arrays: &mut Arrays, constants: &mut Constants) {
        *arrays.sky_texels = self.texels;
        *arrays.sky_bins = self.bins;
        constants.sky_map = self.irradiance;
    }
}

/// Sets the constants that need no array, as they are in a scene with no other distant light.
pub(super) fn set_constants(environment: &Environment, constants: &mut Constants) {
    let Constants { graphs, glass, sky_map, .. } = *constants;
    *constants = Constants { graphs, glass, sky_map, ..Constants::default() };
    let narrow = |irradiance: f64| irradiance.min(f32::MAX.into()) as f32;
    match environment {
        Environment::Color(color) => {
            constants.sky_color = (*color).into();
            constants.sky_soft_irradiance = narrow(PI * f64::from(brightness(constants.sky_color)));
        }
        Environment::Map(map) => {
            let irradiance = narrow(sky_map.picked * f64::from(map.strength));
            constants.sky_soft_irradiance = narrow(sky_map.soft * f64::from(map.strength));
            constants.sky_size = [map.width, map.height];
            constants.sky_strength = map.strength;
            constants.sky_u_of_x = (0.5 + map.rotation_radians / (2.0 * PI)).rem_euclid(1.0) as f32;
            constants.distant_irradiance = irradiance;
            // A graph may shine between the texels of a black map, where no light sample goes.
            constants.sky_probability = if irradiance > 0.0 { 1.0 } else { 0.0 };
        }
    }
}

fn pack_map(map: &EnvironmentMap) -> Result<PackedSky> {
    let width = map.width as usize;
    let height = map.height as usize;
    let rows = || map.radiance.par_chunks(width).enumerate();
    let cos_polar = |edge: usize| libm::cos(PI * edge as f64 / height as f64);
    let solid_angle = |row: usize| (cos_polar(row) - cos_polar(row + 1)) * 2.0 * PI / width as f64;
    let level = |texel: &[f32; 3]| f64::from(brightness(Vec3::from(*texel)));
    let mean_of = |value: &(dyn Fn(f64) -> f64 + Sync)| {
        let of_row = |(row, texels): (usize, &[[f32; 3]])| {
            texels.iter().map(level).map(value).sum::<f64>() * solid_angle(row)
        };
        rows().map(of_row).collect::<Vec<_>>().iter().sum::<f64>() / (4.0 * PI)
    };
    let mean = mean_of(&|level| level);
    let is_soft = mean_of(&|level| level * level) < MOST_SOFT_CONTRAST * mean * mean;
    let irradiance = MapIrradiance {
        picked: PI * mean_of(&|level| (level - mean).max(level * DIM_SHARE)),
        soft: if is_soft { PI * mean } else { 0.0 },
    };

    // The table that picks a row comes first, and then each row's table of columns.
    let mut bins = memory::filled(Bin { below: 0.0, guide: 0 }, height + 1 + height * (width + 1))?;
    let (row_table, column_tables) = bins.split_at_mut(height + 1);
    let row_weights: Vec<f64> = rows()
        .zip(column_tables.par_chunks_mut(width + 1))
        .map(|((row, texels), table)| {
            let weights =
                texels.iter().map(level).map(|level| (level - mean).max(level * LEAST_SHARE));
            fill_table(table, weights) * solid_angle(row)
        })
        .collect();
    fill_table(row_table, row_weights.iter().copied());

    // From the rounded tables, so that the density is that of what the kernel really picks.
    let density =
        |table: &[Bin], i: usize| (table[i + 1].below - table[i].below) * (table.len() - 1) as f32;
    let texel = |(i, &radiance): (usize, &[f32; 3])| {
        Vec3::from(radiance).extend(
            density(row_table, i / width)
                * density(&column_tables[i / width * (width + 1)..][..=width], i % width),
        )
    };
    let texels = memory::par_collect(map.radiance.par_iter().enumerate().map(texel))?;
    Ok(PackedSky { texels, bins, irradiance })
}

/// Fills in the CDF and the guide table that pick among bins in proportion to their weights, or
/// evenly if all are zero. There is one more entry than there are weights. Returns their sum.
fn fill_table(bins: &mut [Bin], weights: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = bins.len() - 1;
    let total: f64 = weights.clone().sum();
    let mut sum = 0.0;
    for (i, weight) in weights.enumerate() {
        sum += weight;
        bins[i + 1].below =
            (if total > 0.0 { sum / total } else { (i + 1) as f64 / count as f64 }) as f32;
    }
    let mut guide = 0;
    for cell in 0..=count {
        while guide + 1 < count && f64::from(bins[guide + 1].below) <= cell as f64 / count as f64 {
            guide += 1;
        }
        bins[cell].guide = guide as u32;
    }
    total
}
