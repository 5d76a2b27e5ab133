//! The network's kernels against a transcription in `f64`, on weights that are made here.

use std::sync::Arc;

use denoiser::{Denoiser, Method, Network, Planes, Tiling, Transfer};
use device_api::{Buffer, Device};
use fastrand::Rng;

use crate::{Cases, cases};

pub const CASES: Cases = cases![
    it_is_the_u_net_of_its_archive,
    no_tile_and_no_place_of_the_picture_changes_a_bit,
    an_empty_cell_keeps_two_pictures_apart,
];

const PLANES: Planes = Planes { count: 3, albedo: 1, normal: 2, variance: 0, position: 0 };

/// The name, the inputs and the outputs of each layer. No width is a whole group of the kernel's.
const LAYERS: [(&str, usize, usize); 16] = [
    ("enc_conv0", 9, 5),
    ("enc_conv1", 5, 6),
    ("enc_conv2", 6, 7),
    ("enc_conv3", 7, 9),
    ("enc_conv4", 9, 10),
    ("enc_conv5a", 10, 11),
    ("enc_conv5b", 11, 12),
    ("dec_conv4a", 12 + 9, 11),
    ("dec_conv4b", 11, 10),
    ("dec_conv3a", 10 + 7, 9),
    ("dec_conv3b", 9, 7),
    ("dec_conv2a", 7 + 6, 6),
    ("dec_conv2b", 6, 5),
    ("dec_conv1a", 5 + 9, 9),
    ("dec_conv1b", 9, 4),
    ("dec_conv0", 4, 3),
];

/// The weights and the biases of each layer.
fn weights() -> Vec<[Vec<f32>; 2]> {
    let mut random = Rng::with_seed(1);
    let layer = |&(name, inputs, outputs): &(&str, usize, usize)| {
        let scale = (0.6 / inputs as f32).sqrt() * if name == "dec_conv0" { 0.1 } else { 1.0 };
        let weights =
            (0..9 * inputs * outputs).map(|_| (2.0 * random.f32() - 1.0) * scale).collect();
        [weights, vec![if name == "dec_conv0" { 0.5 } else { 0.05 }; outputs]]
    };
    LAYERS.iter().map(layer).collect()
}

/// Those as a `.tza` file, with the weights in single floats and the biases in halves.
fn archive() -> Vec<u8> {
    let mut bytes = b"\xd7\x41\x02\x00........".to_vec();
    let mut table = 32u32.to_le_bytes().to_vec();
    for (&(name, inputs, outputs), [weights, biases]) in LAYERS.iter().zip(weights()) {
        let halves = Vec::from_iter(biases.iter().map(|&bias| half::f16::from_f32(bias).to_bits()));
        for (ending, sizes, letters, data) in [
            ("weight", vec![outputs, inputs, 3, 3], "oihwf", bytemuck::cast_slice(&weights)),
            ("bias", vec![outputs], "xh", bytemuck::cast_slice::<_, u8>(&halves)),
        ] {
            let name = format!("{name}.{ending}");
            table.extend((name.len() as u16).to_le_bytes().into_iter().chain(name.bytes()));
            table.push(sizes.len() as u8);
            table.extend(sizes.iter().flat_map(|&size| (size as u32).to_le_bytes()));
            table.extend(letters.bytes().chain((bytes.len() as u64).to_le_bytes()));
            bytes.extend(data);
        }
    }
    let offset = bytes.len() as u64;
    bytes[4..12].copy_from_slice(&offset.to_le_bytes());
    [bytes, table].concat()
}

fn methods() -> [Method; 2] {
    [
        Method::Network(Arc::new(Network::parse(&archive(), Transfer::LINEAR).unwrap())),
        Method::Filter,
    ]
}

fn noise([width, height]: [u32; 2]) -> Vec<[[f32; 4]; 3]> {
    let mut random = Rng::with_seed(2);
    (0..width * height)
        .map(|_| [0; 3].map(|_| [random.f32(), random.f32(), random.f32(), 1.0]))
        .collect()
}

/// Denoises a picture of the host in tiles that fit some room.
fn staged(
    device: &dyn Device,
    method: &Method,
    size: [u32; 2],
    sums: &[[[f32; 4]; 3]],
    room: u64,
) -> Vec<[f32; 4]> {
    let tiling = Tiling::new(method.clone(), size, Some(PLANES), device.info(), room);
    let (planned, before) = (tiling.bytes(), device.mem_stats().bytes);
    let denoiser = Denoiser::new(device, &device.load(&method.kernels()).unwrap(), tiling).unwrap();
    assert!(device.mem_stats().bytes - before == planned && planned <= room);
    let exposure = denoiser::exposure(size, |[x, y]| sums[(y * size[0] + x) as usize][0]);
    let fill = |pixel: usize, planes: &mut [[f32; 4]]| planes.copy_from_slice(&sums[pixel]);
    denoiser
        .run_staged(&mut *device.queue().unwrap(), size, exposure, fill, &mut ())
        .unwrap()
        .unwrap()
}

/// Channels of a square picture.
#[derive(Clone)]
struct Maps {
    side: usize,
    values: Vec<f64>,
}

impl Maps {
    fn new(side: usize, channels: usize, value: impl Fn(usize, usize, usize) -> f64) -> Self {
        let at = |i| value(i / side / side, i / side % side, i % side);
        Self { side, values: (0..channels * side * side).map(at).collect() }
    }

    fn channels(&self) -> usize {
        self.values.len() / self.side / self.side
    }

    fn get(&self, channel: usize, y: usize, x: usize) -> f64 {
        if x.max(y) < self.side {
            self.values[(channel * self.side + y) * self.side + x]
        } else {
            0.0
        }
    }

    fn convolved(&self, [weights, biases]: &[Vec<f32>; 2]) -> Self {
        Self::new(self.side, biases.len(), |output, y, x| {
            let own = &weights[output * 9 * self.channels()..][..9 * self.channels()];
            let term = |(i, &weight): (usize, &f32)| {
                f64::from(weight)
                    * self.get(i / 9, (y + i / 3 % 3).wrapping_sub(1), (x + i % 3).wrapping_sub(1))
            };
            let bias = half::f16::from_f32(biases[output]).to_f64();
            (bias + own.iter().enumerate().map(term).sum::<f64>()).max(0.0)
        })
    }

    fn pooled(&self) -> Self {
        Self::new(self.side / 2, self.channels(), |channel, y, x| {
            (0..4).map(|i| self.get(channel, 2 * y + i / 2, 2 * x + i % 2)).fold(0.0, f64::max)
        })
    }

    fn joined(&self, fine: &Self) -> Self {
        Self::new(fine.side, self.channels() + fine.channels(), |channel, y, x| {
            match channel.checked_sub(self.channels()) {
                None => self.get(channel, y / 2, x / 2),
                Some(channel) => fine.get(channel, y, x),
            }
        })
    }
}

fn it_is_the_u_net_of_its_archive(device: &dyn Device) {
    let size @ [width, height] = [45, 35];
    let sums = noise(size);
    let exposure = f64::from(denoiser::exposure(size, |[x, y]| sums[(y * width + x) as usize][0]));
    let mut maps = Maps::new(48, 9, |channel, y, x| {
        let pixel = sums.get(y * width as usize + x).filter(|_| x < width as usize);
        let value = |pixel: &[[f32; 4]; 3]| f64::from(pixel[channel / 3][channel % 3]);
        pixel
            .map(value)
            .map_or(0.0, |value| [value * exposure, value, value / 2.0 + 0.5][channel / 3])
    });
    let mut kept = vec![maps.clone()];
    for (index, layer) in weights().iter().enumerate() {
        if [7, 9, 11, 13].contains(&index) {
            maps = maps.joined(&kept.pop().unwrap());
        }
        maps = maps.convolved(layer);
        if (1..=4).contains(&index) {
            maps = maps.pooled();
            kept.extend((index < 4).then(|| maps.clone()));
        }
    }
    let found = staged(device, &methods()[0], size, &sums, u64::MAX);
    for (pixel, channel) in (0..(width * height) as usize).flat_map(|i| [(i, 0), (i, 1), (i, 2)]) {
        let wanted = maps.get(channel, pixel / width as usize, pixel % width as usize);
        assert!((0.05..0.95).contains(&wanted), "a clipped value would hide an error");
        assert!((f64::from(found[pixel][channel]) * exposure - wanted).abs() < 2e-6, "{pixel}");
    }
}

fn no_tile_and_no_place_of_the_picture_changes_a_bit(device: &dyn Device) {
    let size = [331, 277];
    let sums = noise(size);
    let cpu = device_cpu::CpuDevice::new(None).unwrap();
    for method in methods() {
        let whole = staged(&cpu, &method, size, &sums, u64::MAX);
        let bytes =
            Tiling::new(method.clone(), size, Some(PLANES), device.info(), u64::MAX).bytes();
        for room in [bytes, bytes - 1, bytes / 3 * 2] {
            assert!(staged(device, &method, size, &sums, room) == whole, "{method:?} in {room}");
        }

        let tiling = Tiling::new(method.clone(), size, None, device.info(), bytes / 2);
        let module = device.load(&method.kernels()).unwrap();
        let film = Buffer::upload(device, "sums", sums.as_flattened().as_flattened()).unwrap();
        let pixels = Buffer::zeroed(device, "pixels", 4 * sums.len()).unwrap();
        let queue = &mut *device.queue().unwrap();
        let denoiser = Denoiser::new(device, &module, tiling).unwrap();
        denoiser.run(queue, size, (&film, PLANES), &pixels).unwrap();
        assert!(pixels.to_vec(queue).unwrap() == whole.as_flattened(), "{method:?}");
    }
}

fn an_empty_cell_keeps_two_pictures_apart(device: &dyn Device) {
    let alone = noise([32, 20]);
    let beside = |pixel: usize| match (pixel % 80, pixel / 80) {
        (x @ 48.., y @ 32..) => alone[(y - 32) * 32 + x - 48],
        (..32, _) | (_, ..16) => [[9.0, 0.0, 3.0, 1.0]; 3],
        _ => [[0.0; 4]; 3],
    };
    for method in methods() {
        let tiling = Tiling::new(method.clone(), [80, 52], Some(PLANES), device.info(), u64::MAX);
        let denoiser =
            Denoiser::new(device, &device.load(&method.kernels()).unwrap(), tiling).unwrap();
        let run = |size, sums: &(dyn Fn(usize) -> [[f32; 4]; 3] + Sync)| {
            let fill = |pixel: usize, planes: &mut [[f32; 4]]| planes.copy_from_slice(&sums(pixel));
            denoiser
                .run_staged(&mut *device.queue().unwrap(), size, 1.0, fill, &mut ())
                .unwrap()
                .unwrap()
        };
        let both = run([80, 52], &beside);
        let corner = both.chunks(80).skip(32).flat_map(|row| &row[48..]);
        assert!(corner.eq(&run([32, 20], &|pixel| alone[pixel])), "{method:?}");
        assert_eq!(both[20 * 80 + 40], [0.0; 4]);
    }
}

pub fn a_damaged_archive_is_an_error() {
    let whole = archive();
    let parse = |bytes: &[u8]| Network::parse(bytes, Transfer::LINEAR).map(drop);
    assert!((0..whole.len()).step_by(97).all(|len| parse(&whole[..len]).is_err()));
    let table = u64::from_le_bytes(whole[4..12].try_into().unwrap()) as usize;
    let mut random = Rng::with_seed(3);
    let mut is_refused = || {
        let mut bytes = whole.clone();
        let at = if random.u8(..10) == 0 {
            random.usize(..12)
        } else {
            random.usize(table..bytes.len())
        };
        bytes[at] ^= 1 << random.u8(..8);
        parse(&bytes).is_err()
    };
    // A changed offset may still lead to finite numbers.
    assert!((0..1000).filter(|_| is_refused()).count() > 850);
    let mut infinite = whole.clone();
    infinite[12..16].copy_from_slice(&f32::INFINITY.to_le_bytes());
    assert!(parse(&infinite).unwrap_err().to_string().contains("enc_conv0.weight"));
}
