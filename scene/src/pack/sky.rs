//! Packs the environment, and the tables that sample it.

use std::f64::consts::PI;

use kernel_std::math::{Vec3, Vec4};
use kernels_ptx::light::Bin;
use kernels_ptx::sampling::brightness;
use rayon::prelude::*;

use super::arrays::{Arrays, Constants};
use crate::{Environment, EnvironmentMap};

/// The BSDF's samples find an evenly lit sky as well as the sky's own would, so the sky's go to
/// what is brighter than its mean (Karlík et al., "MIS Compensation", 2019). Darker parts keep this
/// share, for rooms that see nothing else through their windows.
const LEAST_SHARE: f64 = 0.125;

#[derive(Default)]
pub(super) struct PackedSky {
    texels: Vec<Vec4>,
    bins: Vec<Bin>,
    constants: Constants,
}

impl PackedSky {
    /// Moves the arrays in, and returns the constants of a scene that has no other distant light.
    pub(super) fn store(self, arrays: &mut Arrays) -> Constants {
        (arrays.sky_texels, arrays.sky_bins) = (self.texels, self.bins);
        self.constants
    }
}

pub(super) fn pack(environment: &Environment) -> PackedSky {
    match environment {
        Environment::Color(color) => PackedSky {
            constants: Constants { sky_color: (*color).into(), ..Default::default() },
            ..Default::default()
        },
        Environment::Map(map) => pack_map(map),
    }
}

fn pack_map(map: &EnvironmentMap) -> PackedSky {
    let (width, height) = (map.width as usize, map.height as usize);
    let rows = || map.radiance.par_chunks(width).enumerate();
    let cos_polar = |edge: usize| libm::cos(PI * edge as f64 / height as f64);
    let solid_angle = |row: usize| (cos_polar(row) - cos_polar(row + 1)) * 2.0 * PI / width as f64;
    let level = |texel: &[f32; 3]| f64::from(brightness(Vec3::from(*texel)));
    let row_power: Vec<f64> = rows()
        .map(|(row, texels)| texels.iter().map(level).sum::<f64>() * solid_angle(row))
        .collect();
    let mean = row_power.iter().sum::<f64>() / (4.0 * PI);

    let (columns, row_weights): (Vec<Vec<Bin>>, Vec<f64>) = rows()
        .map(|(row, texels)| {
            let weights: Vec<f64> = texels
                .iter()
                .map(level)
                .map(|level| (level - mean).max(level * LEAST_SHARE))
                .collect();
            (table(&weights), weights.iter().sum::<f64>() * solid_angle(row))
        })
        .unzip();
    let mut bins = table(&row_weights);

    // From the rounded tables, so that the density is that of what the kernel really picks.
    let density =
        |table: &[Bin], i: usize| (table[i + 1].below - table[i].below) * (table.len() - 1) as f32;
    let texel = |(i, &radiance): (usize, &[f32; 3])| {
        Vec3::from(radiance.map(|channel| (channel * map.strength).min(f32::MAX)))
            .extend(density(&bins, i / width) * density(&columns[i / width], i % width))
    };
    let texels = map.radiance.par_iter().enumerate().map(texel).collect();
    bins.extend(columns.into_iter().flatten());
    // Averaged over all orientations, a surface takes in a quarter of what crosses a point.
    let irradiance = row_weights.iter().sum::<f64>() * f64::from(map.strength) / 4.0;
    let distant_irradiance = irradiance.min(f32::MAX.into()) as f32;
    let constants = Constants {
        sky_size: [map.width, map.height],
        sky_strength: map.strength,
        sky_u_of_x: (0.5 + map.rotation_radians / (2.0 * PI)).rem_euclid(1.0) as f32,
        distant_irradiance,
        // A graph may shine between the texels of a black map, where no light sample goes.
        sky_probability: if distant_irradiance > 0.0 { 1.0 } else { 0.0 },
        ..Default::default()
    };
    PackedSky { texels, bins, constants }
}

/// The table that picks among bins in proportion to their weights, or evenly if all are zero.
fn table(weights: &[f64]) -> Vec<Bin> {
    let (count, total) = (weights.len(), weights.iter().sum::<f64>());
    let (mut bins, mut sum) = (vec![Bin { below: 0.0, guide: 0 }; count + 1], 0.0);
    for (i, weight) in weights.iter().enumerate() {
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
    bins
}
