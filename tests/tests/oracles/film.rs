//! The kernels that sum samples into a film and make pixels of it, against the host's arithmetic.

use device_api::{Args, Buffer, Device, Function, KernelSet};
use fastrand::Rng;
use half::f16;
use kernel_std::bytemuck::pod_read_unaligned;
use kernel_std::math::Vec4;
use kernel_std::{Batch, Chunk, FilmArg, Kernel, PixelFormat, Plain, SlotsArg, Tile};
use kernels_ptx::PTX;
use kernels_ptx::stages::SUM_RADIANCE;
use kiln::{Display, RenderPass, Renderer, ToneMap};
use scene::glam::DVec3;
use scene::{Camera, Environment, EnvironmentMap, Projection, Scene};

use crate::measure::settings;
use crate::models::{changed, widen};

pub const CASES: crate::DeviceCases =
    crate::cases![sums_stay_in_their_tile_and_in_order, pixels_are_the_nearest_of_their_format];

fn load<A: Args>(device: &dyn Device, kernel: &'static Kernel<A>) -> Function<A> {
    device.load(&KernelSet::new(PTX).with(kernel)).unwrap().function(kernel).unwrap()
}

fn sums_stay_in_their_tile_and_in_order(device: &dyn Device) {
    const CAPACITY: u32 = 512;
    let (sum, queue) = (load(device, &SUM_RADIANCE), &mut *device.queue().unwrap());
    let mut rng = Rng::with_seed(1);
    for (planes, pass_stride, stride, offset) in [(1, 4, 9, -39), (1, 7, 13, -50), (3, 13, 20, 6)] {
        let tile = Tile { x: 3, y: 4, width: 9, height: 7, offset, stride, pass_stride };
        let mut wanted: Vec<f32> = (0..4000).map(|_| 100.0 + rng.f32()).collect();
        let film = Buffer::upload(device, "dirty film", &wanted).unwrap();
        let (dropped, mut wanted_dropped) = (Buffer::zeroed(device, "dropped", 1).unwrap(), 0);
        // A fresh range that starts above sample 0, in two parts, and then more samples.
        for (first_item, items, first_sample, samples, continues) in
            [(0, 20, 5, 3, 0), (20, 43, 5, 3, 0), (0, 63, 8, 7, 1), (62, 1, 15, 1, 1)]
        {
            let mut value = || match rng.u32(..100) {
                0 => rng.choice([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]).unwrap(),
                _ => (rng.f32() * 20.0 - 10.0).exp2(),
            };
            let values: Vec<_> =
                (0..planes * CAPACITY).map(|_| [(); 4].map(|()| value())).collect();
            let chunk = Chunk { first_item, items, first_sample, samples, continues };
            let batch = Batch { tile, chunk, slots: items * samples };
            for (sample, plane) in
                chunk.sample_range().flat_map(|s| (0..planes).map(move |p| (s, p)))
            {
                for slot in (0..batch.slots).filter(|&slot| batch.work(slot).1 == sample) {
                    let [x, y] = batch.work(slot).0;
                    let first =
                        (offset + i64::from(x + y * stride)) as u32 * pass_stride + 4 * plane;
                    let mut value = values[(plane * CAPACITY + slot) as usize];
                    if !value.iter().all(|x| x.is_finite()) {
                        value = [0.0, 0.0, 0.0, f32::from(plane == 0)];
                        wanted_dropped += u32::from(plane == 0);
                    }
                    let fresh = continues == 0 && sample == first_sample;
                    for (sum, term) in wanted[first as usize..].iter_mut().zip(value) {
                        *sum = if fresh { term } else { *sum + term };
                    }
                }
            }
            let values: Vec<_> = values.into_iter().map(Vec4::from).collect();
            let values = Buffer::upload(device, "samples", &values).unwrap();
            let slots = SlotsArg {
                values: values.output(),
                batch: Plain(batch),
                planes,
                capacity: CAPACITY,
            };
            let arg = FilmArg { slots, sums: film.output(), dropped: dropped.output() };
            sum.launch(queue, items, (arg, kernels_ptx::ListedArg::default(), 0)).unwrap();
            assert!(film.to_vec(queue).unwrap() == wanted, "{batch:?}");
        }
        assert!(wanted_dropped > 0 && dropped.to_vec(queue).unwrap() == [wanted_dropped]);
    }
}

/// The Khronos PBR Neutral tone map, from its specification.
fn neutral(color: DVec3) -> DVec3 {
    let least = color.min_element();
    let color = color - if least <= 0.08 { least - least * least / 0.16 } else { 0.04 };
    let peak = color.max_element();
    if peak <= 0.76 {
        return color;
    }
    let new_peak = 1.0 - 0.24 * 0.24 / (peak + 1.0 - 2.0 * 0.76);
    let kept = 1.0 / (0.15 * (peak - new_peak) + 1.0);
    color * new_peak / peak * kept + new_peak * (1.0 - kept)
}

fn encode_srgb(x: f64) -> f64 {
    if x <= 0.003_130_8 { 12.92 * x } else { 1.055 * x.min(1.0).powf(1.0 / 2.4) - 0.055 }
}

/// AgX with the primaries and the curve that three.js has. Matrices are given by their columns.
fn agx(color: DVec3) -> DVec3 {
    let times =
        |columns: [[f64; 3]; 3], color| scene::glam::DMat3::from_cols_array_2d(&columns) * color;
    let wide = times(
        [[0.6274, 0.0691, 0.0164], [0.3293, 0.9195, 0.0880], [0.0433, 0.0113, 0.8956]],
        color,
    );
    let inset = [
        [0.856627, 0.137319, 0.111898],
        [0.095121, 0.761242, 0.076799],
        [0.048252, 0.101439, 0.811302],
    ];
    let outset = [
        [1.127101, -0.141330, -0.141330],
        [-0.110607, 1.157824, -0.110607],
        [-0.016494, -0.016494, 1.251936],
    ];
    let curve = |value: f64| {
        let x = (((value / 0.18).log2() + 10.0) / 16.5).clamp(0.0, 1.0);
        (0..)
            .zip([-0.00232, 0.1191, 0.4298, -6.868, 31.96, -40.14, 15.5])
            .map(|(power, term)| term * x.powi(power))
            .sum()
    };
    let linear = times(outset, times(inset, wide).map(curve)).max(DVec3::ZERO).powf(2.2);
    times(
        [[1.6605, -0.1246, -0.0182], [-0.5876, 1.1329, -0.1006], [-0.0728, -0.0083, 1.1187]],
        linear,
    )
    .clamp(DVec3::ZERO, DVec3::ONE)
}

/// The sky runs from below the least half to above the greatest.
fn pixels_are_the_nearest_of_their_format(device: &dyn Device) {
    let (mut scene, mut rng) = (Scene::default(), Rng::with_seed(2));
    let texel = |i: u32| [(); 3].map(|()| ((i % 128) as f32 - 64.0 + 4.0 * rng.f32()).exp2());
    scene.environment =
        Environment::Map(EnvironmentMap::new(128, 4, Vec::from_iter((0..512).map(texel))));
    let towards_x = scene::glam::DAffine3::from_rotation_y(-std::f64::consts::FRAC_PI_2);
    scene.cameras.push(Camera::new("", towards_x, Projection::Perspective { yfov_radians: 1.4 }));
    let mut renderer = Renderer::new(device, &scene, &settings([101, 13], 3, 0)).unwrap();
    assert!(renderer.run(&mut ()).unwrap().is_complete());
    let picture = renderer.film().picture(RenderPass::Combined).unwrap();
    let linear = picture.pixels().as_flattened();
    assert!(linear.iter().any(|&x| x < 1e-7) && linear.iter().any(|&x| x > 7e4));
    let pixels =
        |format, display| renderer.film().pixels(RenderPass::Combined, format, display).unwrap();

    let floats: Vec<f32> =
        pixels(PixelFormat::FLOAT, None).chunks(4).map(pod_read_unaligned).collect();
    assert_eq!(floats, linear);
    let halves: Vec<u16> =
        pixels(PixelFormat::HALF, None).chunks(2).map(pod_read_unaligned).collect();
    assert_eq!(halves, Vec::from_iter(linear.iter().map(|&x| f16::from_f32(x).to_bits())));

    let shown =
        |tone_map| changed(Display::default(), |d| (d.exposure, d.tone_map) = (1.0, tone_map));
    let (clipped, mapped) = (shown(ToneMap::None), shown(ToneMap::Neutral));
    let filmic = shown(ToneMap::Agx);
    type Look = fn(DVec3) -> DVec3;
    let looks: [(_, Look); 4] = [
        (Some(&filmic), |color| agx(2.0 * color).map(encode_srgb)),
        (None, |color| color.min(DVec3::ONE)),
        (Some(&clipped), |color| (2.0 * color).map(encode_srgb)),
        (Some(&mapped), |color| neutral(2.0 * color).map(encode_srgb)),
    ];
    for (display, look) in looks {
        let bytes = pixels(PixelFormat::BYTE, display);
        assert_eq!(bytes.len(), linear.len());
        for (found, &[r, g, b, _]) in bytes.as_chunks::<4>().0.iter().zip(picture.pixels()) {
            let wanted = 255.0 * look(widen([r, g, b])).extend(1.0);
            assert!(
                wanted.abs_diff_eq(
                    found.map(f64::from).into(),
                    if display == Some(&filmic) { 0.55 } else { 0.501 }
                ),
                "{found:?}, not {wanted}"
            );
        }
    }
}
