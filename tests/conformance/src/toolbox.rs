//! Blocks, atomics, textures, and what is safe in divergent or racing code.

use conformance_kernels::toolbox::*;
use device_api::Device;
use kernel_std::math::{Vec2, Vec4, vec2, vec4};
use kernel_std::texture::{Filter, Texture, TextureArg, Wrap};
use kernel_std::{Block, Fixed, Plain};

use crate::support::{SIZES, assert_same, large_size, load, noise, upload, zeroed};

const THREADS: usize = Block::THREADS as usize;

/// None, few, and more than the device holds at once, so that a block has to loop.
fn block_counts(device: &dyn Device) -> [u32; 4] {
    [0, 1, 2, large_size(device) / Block::THREADS]
}

pub fn a_block_shares_zeroed_memory_across_barriers(device: &dyn Device) {
    let reverse = load(device, &REVERSE);
    let queue = &mut *device.queue().unwrap();
    for blocks in block_counts(device) {
        let len = blocks * Block::THREADS;
        let records: Vec<_> = (0..len).map(|i| vec4(i as f32, 1.0, -2.0, 0.5)).collect();
        let from = upload(device, &records);
        let to = zeroed(device, len);
        reverse.launch(queue, blocks, (from.input(), to.output())).unwrap();
        let wanted: Vec<_> =
            records.chunks(THREADS).flat_map(|run| run.iter().rev()).copied().collect();
        assert_same(&to.to_vec(queue).unwrap(), &wanted, blocks);
    }
}

pub fn a_block_loops_on_what_its_threads_found(device: &dyn Device) {
    let halve = load(device, &HALVE);
    let queue = &mut *device.queue().unwrap();
    for blocks in block_counts(device) {
        let value = |i: u32| (u64::from(noise(i)) >> (i / Block::THREADS * 7 % 33)) as u32;
        let values: Vec<_> = (0..blocks * Block::THREADS).map(value).collect();
        let input = upload(device, &values);
        let results = zeroed(device, blocks);
        halve.launch(queue, blocks, (input.input(), results.output())).unwrap();
        let expect = |run: &[u32]| {
            let rounds = run.iter().map(|value| 32 - value.leading_zeros()).max().unwrap();
            let halvings = |&value: &u32| (0..32).map(move |by| u64::from(value >> by));
            [rounds.into(), run.iter().flat_map(halvings).sum()]
        };
        let wanted: Vec<_> = values.chunks(THREADS).map(expect).collect();
        assert_same(&results.to_vec(queue).unwrap(), &wanted, blocks);
    }
}

pub fn atomics_of_each_integer_lose_no_update(device: &dyn Device) {
    let values: Vec<_> =
        (0..20_011).map(|i| (u64::from(noise(i)) << 32) | u64::from(noise(!i))).collect();
    let input = upload(device, &values);
    macro_rules! cells {
        ($type:ty) => {{
            let start: Vec<$type> = [0, <$type>::MAX, <$type>::MIN, 1].repeat(GROUPS as usize);
            let mut wanted = start.clone();
            for (i, &value) in values.iter().enumerate() {
                let group = &mut wanted[i % GROUPS as usize * 4..];
                group[0] = group[0].wrapping_add(value as $type);
                group[1] = group[1].min(value as $type);
                group[2] = group[2].max(value as $type);
                group[3] = group[3].wrapping_mul(value as $type | 1);
            }
            (upload(device, &start), wanted)
        }};
    }
    let (a, b, c, d) = (cells!(u32), cells!(i32), cells!(u64), cells!(i64));
    let queue = &mut *device.queue().unwrap();
    let arguments = (input.input(), a.0.output(), b.0.output(), c.0.output(), d.0.output());
    load(device, &ATOMICS).launch(queue, input.len(), arguments).unwrap();
    assert_same(&a.0.to_vec(queue).unwrap(), &a.1, "u32");
    assert_same(&b.0.to_vec(queue).unwrap(), &b.1, "i32");
    assert_same(&c.0.to_vec(queue).unwrap(), &c.1, "u64");
    assert_same(&d.0.to_vec(queue).unwrap(), &d.1, "i64");
}

pub fn a_wide_counter_hands_out_each_number_once(device: &dyn Device) {
    let len = large_size(device);
    let first = u64::from(u32::MAX - len / 2);
    let counter = upload(device, &[first]);
    let tickets = zeroed(device, len);
    let queue = &mut *device.queue().unwrap();
    load(device, &TICKETS).launch(queue, len, (counter.output(), tickets.output())).unwrap();
    let mut tickets = tickets.to_vec(queue).unwrap();
    tickets.sort_unstable();
    assert_same(&tickets, &Vec::from_iter(first..first + u64::from(len)), "the tickets");
}

pub fn splats_sum_exactly_in_any_order(device: &dyn Device) {
    let amount = |i| noise(i) as i32 as f32 / (1u64 << (16 + i % 40)) as f32;
    let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0, 1e-45];
    let amounts: Vec<_> = (0..large_size(device)).map(amount).chain(odd).collect();
    let mut wanted = [Fixed(0); 7];
    for (i, &amount) in amounts.iter().enumerate().filter(|(_, amount)| amount.is_finite()) {
        wanted[i % 7].0 += (f64::from(amount) * (1u64 << 32) as f64).round() as i64;
    }
    let input = upload(device, &amounts);
    let sums = zeroed(device, 7);
    let queue = &mut *device.queue().unwrap();
    load(device, &SPLAT).launch(queue, input.len(), (input.input(), sums.output())).unwrap();
    assert_eq!(sums.to_vec(queue).unwrap(), wanted);
}

/// The first channel by the book: in `f64`, with indices that wrap.
fn sample_by_the_book(texture: Texture, point: Vec2) -> f64 {
    let taps = |u: f32, size: u32, wrap: Wrap| {
        let size = i64::from(size);
        let index = |i: f64| match (wrap, (i as i64).rem_euclid(2 * size)) {
            (Wrap::REPEAT, i) => i % size,
            (Wrap::MIRROR, i) => i.min(2 * size - 1 - i),
            _ => (i as i64).clamp(0, size - 1),
        };
        let position = f64::from(u) * size as f64;
        let first = (position - 0.5).floor();
        let weight = position - 0.5 - first;
        match texture.filter {
            Filter::NEAREST => [(index(position.floor()), 1.0), (0, 0.0)],
            _ => [(index(first), 1.0 - weight), (index(first + 1.0), weight)],
        }
    };
    let columns = taps(point.x, texture.width, texture.wrap[0]);
    let texel = |x, y| f64::from(texture.texels[(y * i64::from(texture.width) + x) as usize].x);
    let row = |(y, t): (i64, f64)| t * columns.map(|(x, s)| s * texel(x, y)).iter().sum::<f64>();
    taps(point.y, texture.height, texture.wrap[1]).map(row).iter().sum()
}

pub fn a_texture_filters_and_wraps(device: &dyn Device) {
    let texels: Vec<_> = (0..15).map(|i| Vec4::splat(noise(i) as f32 / u32::MAX as f32)).collect();
    // No coordinate is on the edge of a texel, where rounding would choose the nearest.
    let coordinate = |seed| (noise(seed) % 6000) as f32 / 1024.0 - 3.0 + 1.0 / 2048.0;
    let mut points: Vec<_> = (0..2000).map(|i| vec2(coordinate(i), coordinate(!i))).collect();
    let edges = [0.0, 1.0, -1e-20, 1e30, -1e30, f32::INFINITY, f32::NAN];
    points.extend(edges.iter().flat_map(|&u| edges.map(|v| vec2(u, v))));
    let texel_buffer = upload(device, &texels);
    let point_buffer = upload(device, &points);
    let samples = zeroed(device, point_buffer.len());
    let sample = load(device, &SAMPLE);
    let queue = &mut *device.queue().unwrap();
    let wraps =
        [[Wrap::REPEAT, Wrap::CLAMP], [Wrap::CLAMP, Wrap::MIRROR], [Wrap::MIRROR, Wrap::REPEAT]];
    for (filter, wrap) in wraps.iter().flat_map(|&it| [(Filter::NEAREST, it), (Filter::LINEAR, it)])
    {
        for (width, height) in [(5, 3), (1, 1)] {
            let texture = Texture { texels: &texels, width, height, filter, wrap };
            let texels = texel_buffer.input();
            let arg =
                TextureArg { texels, width, height, filter: Plain(filter), wrap: Plain(wrap) };
            sample
                .launch(queue, samples.len(), (arg, point_buffer.input(), samples.output()))
                .unwrap();
            let got = samples.to_vec(queue).unwrap();
            let wanted: Vec<_> = points.iter().map(|&point| texture.sample(point)).collect();
            assert_same(&got, &wanted, (filter, wrap));
            for (got, &point) in got.iter().zip(&points[..2000]) {
                let error = f64::from(got.x) - sample_by_the_book(texture, point);
                assert!(
                    error.abs() < 1e-6,
                    "{filter:?} and {wrap:?} are off by {error} at {point:?}"
                );
            }
        }
    }
}

pub fn a_warp_may_vote_in_divergent_code(device: &dyn Device) {
    let vote = load(device, &VOTE_APART);
    let queue = &mut *device.queue().unwrap();
    for size in SIZES.into_iter().chain([large_size(device)]) {
        let turns: Vec<_> = (0..size).map(|i| noise(i) % 9).collect();
        let input = upload(device, &turns);
        let visits = zeroed(device, size);
        vote.launch(queue, size, (input.input(), visits.output())).unwrap();
        assert_same(&visits.to_vec(queue).unwrap(), &turns, size);
    }
}

pub fn a_race_gives_a_word_that_was_written(device: &dyn Device) {
    let len = large_size(device);
    let word = zeroed(device, 1);
    let table = upload(device, &[10, 11, 12]);
    let found = zeroed(device, len);
    let queue = &mut *device.queue().unwrap();
    load(device, &RACE).launch(queue, len, (word.output(), table.input(), found.output())).unwrap();
    assert_eq!(found.to_vec(queue).unwrap().into_iter().find(|it| ![0, 10, 12].contains(it)), None);
}
