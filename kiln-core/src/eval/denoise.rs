//! Denoises a picture from anywhere.

use std::path::PathBuf;
use std::time::Instant;

use device_api::{Device, Mode, Watch};
use rayon::prelude::*;

use crate::denoise::Subject;
use crate::denoise::cleaner::{Cleaner, Denoising};
use crate::error::require;
use crate::job::host_plan::HostNeeds;
use crate::job::plan::is_on_host;
use crate::{Denoise, DeviceStats, Encoding, Picture, Rendered, Result, Stats};

/// How to denoise a picture by itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DenoiseSettings {
    /// The default is [`Denoise::Neural`]. The filter has no samples to take a variance from, so it estimates one
    /// from the picture.
    pub method: Denoise,
    /// Whether it is a lightmap, which has a network of its own and takes no guides. A texel with an alpha of 0 is
    /// then neither read nor changed.
    pub is_lightmap: bool,
    /// The folder of the networks' weights. Without it, the [usual one](crate::weights_folder).
    pub weights: Option<PathBuf>,
    /// The most bytes to allocate on the device. It does not change the result.
    pub memory_limit: Option<u64>,
    /// How the caller will write the picture. The job is refused if the host has no room for that.
    pub encoding: Encoding,
}

impl Default for DenoiseSettings {
    fn default() -> Self {
        Self {
            method: Denoise::Neural,
            is_lightmap: false,
            weights: None,
            memory_limit: None,
            encoding: Encoding::default(),
        }
    }
}

/// Denoises a picture of linear radiance, and keeps its alpha. The `guides` are an albedo from 0 to 1 and a normal
/// from −1 to 1, in any space. A colour that is negative or NaN counts as 0.
///
/// ```
/// use kiln::{Denoise, DenoiseSettings, Picture};
///
/// let grey = |i: usize| if (i * i / 7) % 2 == 0 { 0.4 } else { 0.6 };
/// let pixels = (0..32 * 32).map(|i| [grey(i), grey(i), grey(i), 1.0]).collect();
/// let noisy = Picture::from_pixels([32, 32], pixels)?;
/// let mut settings = DenoiseSettings::default();
/// settings.method = Denoise::Filter;
/// let device = kiln::DeviceSpec::Cpu.open(None)?;
/// let clean = kiln::denoise(&*device, &noisy, None, &settings, &mut ())?;
/// assert_eq!(clean.pictures[0].size(), [32, 32]);
/// # Ok::<(), kiln::Error>(())
/// ```
pub fn denoise(
    device: &dyn Device,
    picture: &Picture,
    guides: Option<[&Picture; 2]>,
    settings: &DenoiseSettings,
    watch: &mut dyn Watch,
) -> Result<Rendered> {
    let start = Instant::now();
    let size @ [width, height] = picture.size();
    require!(!(settings.is_lightmap && guides.is_some()), "a lightmap takes no guides");
    for (name, guide) in ["albedo", "normal"].into_iter().zip(guides.into_iter().flatten()) {
        let [columns, rows] = guide.size();
        if guide.size() != size {
            let cause =
                format!("the {name} is {columns}x{rows}, and the picture is {width}x{height}");
            return Err(scene::Error::Invalid { place: Default::default(), cause }.into());
        }
    }
    let subject = match guides {
        Some(_) => Subject::Guided,
        None if settings.is_lightmap => Subject::Lightmap,
        None => Subject::Unguided,
    };
    let methods = vec![settings.method.method(subject, settings.weights.as_deref())?];
    let denoising = Denoising { methods, size, has_positions: false };
    let planned_bytes = denoising.bytes(device, settings.memory_limit)?;
    let result = size_of_val(picture.pixels()) as u64;
    let finishing = result + if is_on_host(device) { planned_bytes } else { 0 };
    let encoding = settings.encoding.bytes(size, 1);
    HostNeeds { finishing, result, encoding, ..HostNeeds::default() }.check()?;

    let first_plane = |pixel: usize| {
        let [r, g, b, alpha] = picture.pixels()[pixel];
        [r, g, b, if settings.is_lightmap && alpha <= 0.0 { 0.0 } else { 1.0 }]
    };
    let fill = |pixel: usize, planes: &mut [[f32; 4]]| {
        planes[0] = first_plane(pixel);
        for (plane, guide) in planes[1..].iter_mut().zip(guides.into_iter().flatten()) {
            plane[..3].copy_from_slice(&guide.pixels()[pixel][..3]);
        }
    };
    let exposure = || denoiser::exposure(size, |[x, y]| first_plane((y * width + x) as usize));
    let mut cleaner = Cleaner::load(&denoising, device, settings.memory_limit, watch)?;
    let mut pixels = cleaner.clean(0, size, exposure, fill)?;
    pixels.par_iter_mut().zip(picture.pixels()).with_min_len(1 << 14).for_each(|(clean, noisy)| {
        *clean = if clean[3] > 0.0 { [clean[0], clean[1], clean[2], noisy[3]] } else { *noisy };
    });

    let pictures = vec![picture.with_pixels(pixels)];
    let mut share = DeviceStats::new(device.info(), Mode::Mega, "no path is traced", planned_bytes);
    share.peak_bytes = device.mem_stats().peak_bytes;
    let stats = Stats {
        seconds: start.elapsed().as_secs_f64(),
        digest: Picture::digest(&pictures),
        ..Stats::of(vec![share], 0.0)
    };
    Ok(Rendered { pictures, stats })
}
