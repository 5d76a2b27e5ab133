//! A device that flips one bit of one path is found out, down to that path and stage.

use device_api::{Device, Launch, Mode};
use device_cpu::CpuDevice;
use kernel_std::{SlotsArg, WaveArg};
use kernels_ptx::stages::JobArg;
use kiln::scene::glam::{DAffine3, dvec3};
use kiln::scene::{Camera, Instance, Material, Mesh, Primitive};
use kiln::{Cause, Difference, RenderSettings, Scene};

use crate::wrapper::{Tamper, Wrapper};

pub const CASES: crate::Cases = crate::cases![
    a_flipped_bit_of_a_path_is_traced_to_its_stage,
    a_flipped_bit_of_a_sample_is_traced_to_its_bounce,
    a_flipped_bit_in_the_mega_kernel_is_traced_to_its_bounce,
    a_bit_that_flips_only_in_company_is_said_to,
    a_replay_is_the_path_of_the_render,
];

const PIXEL: [u32; 2] = [5, 2];
const SAMPLE: u32 = 2;
/// The highest bit of an exponent, which no sum can round away.
const BIT: u32 = 1 << 30;

/// The inside of a tetrahedron whose walls glow, each in its own way. No path leaves it.
fn room() -> Scene {
    let corners = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
    let mut scene = Scene::default();
    let mut walls = Vec::new();
    for (index, wall) in [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]].into_iter().enumerate() {
        let mut material = Material::diffuse([0.95; 3]);
        material.emission = [0.01 + 0.01 * index as f32; 3];
        scene.materials.push(material);
        walls.push(Primitive::new(corners, [wall], index));
    }
    scene.meshes.push(Mesh::new("room", walls));
    scene.instances.push(Instance::new("room", 0, DAffine3::IDENTITY));
    scene.cameras.push(Camera::looking_at(dvec3(0.1, 0.0, 0.0), dvec3(0.3, 0.2, -1.0), 1.0));
    scene
}

fn settings() -> RenderSettings {
    let mut settings = RenderSettings::default();
    settings.size = [8, 4];
    settings.tracing.samples = 4;
    settings.tracing.bounces = 3;
    settings
}

/// The one run of the render that differs, which must be the wrapper's in this mode, at `PIXEL` alone.
fn hunt(wrapper: &Wrapper, mode: Mode) -> Difference {
    let cpu = CpuDevice::new(Some(1)).unwrap();
    let RenderSettings { size, tracing, .. } = settings();
    let runs = kiln::parity(&[&cpu, wrapper], &room(), size, tracing).unwrap();
    let renders = runs.into_iter().filter(|run| run.job == "render").enumerate();
    let mut differing: Vec<_> = renders.filter(|(_, run)| run.difference.is_some()).collect();
    let (index, run) = differing.pop().unwrap();
    assert_eq!((index / 2, run.mode, differing.len()), (1, mode, 0));

    let difference = run.difference.unwrap();
    assert_eq!((difference.pass, difference.pixel, difference.pixels), ("combined", PIXEL, 1));
    let coloured = (0..).zip(difference.picture.pixels()).filter(|(_, rgba)| rgba[0] != rgba[2]);
    assert!(coloured.map(|(index, _)| index).eq([PIXEL[1] * size[0] + PIXEL[0]]));
    difference
}

fn argument<T: bytemuck::Pod>(launch: &Launch, index: usize) -> T {
    bytemuck::pod_read_unaligned(launch.arguments().nth(index).unwrap())
}

/// Flips `BIT` in the green of the chosen sample, if it is among these slots.
fn flip_sample(slots: SlotsArg, words: &mut [u32]) {
    let batch = slots.batch.0;
    if let Some(slot) = (0..batch.slots).find(|&slot| batch.work(slot) == (PIXEL, SAMPLE)) {
        words[4 * slot as usize + 1] ^= BIT;
    }
}

fn a_flipped_bit_of_a_path_is_traced_to_its_stage(device: &dyn Device) {
    // The path is known, wherever it lies in the pool, by the ray with which it leaves its second surface.
    let steps = kiln::replay(device, &room(), &settings(), PIXEL, SAMPLE).unwrap();
    let step = steps.iter().find(|step| (step.stage, step.bounce) == ("SHADE_SURFACE", 1)).unwrap();
    let ray = step.records.iter().find(|record| record.starts_with("ray from")).unwrap();
    let x: f32 = ray.split_once("along [").unwrap().1.split(',').next().unwrap().parse().unwrap();
    let turn_round: Tamper = Box::new(move |launch, state| {
        if argument::<WaveArg>(launch, 0).refill.0.round == 1 {
            state.iter_mut().filter(|word| **word == x.to_bits()).for_each(|word| *word ^= 1 << 31);
        }
    });
    let wrapper = Wrapper::tampering(device, "SHADE_SURFACE", "path state", turn_round);
    let said = hunt(&wrapper, Mode::Split).to_string();
    assert!(said.starts_with("combined differs in 1 of 32 pixels; the first, 5,2, is"), "{said}");
    assert!(said.ends_with("it starts in sample 2, bounce 1, stage SHADE_SURFACE"), "{said}");
}

fn a_flipped_bit_of_a_sample_is_traced_to_its_bounce(device: &dyn Device) {
    for (stage, bounce) in [("INTERSECT", 0), ("SHADE_SURFACE", 2), ("SORT_HITS", 3)] {
        let tamper: Tamper = Box::new(move |launch, slots| {
            let wave: WaveArg = argument(launch, 0);
            if wave.refill.0.round == u64::from(bounce) {
                flip_sample(wave.slots, slots);
            }
        });
        let cause =
            hunt(&Wrapper::tampering(device, stage, "sample slots", tamper), Mode::Split).cause;
        assert_eq!(cause, Some(Cause::Stage { sample: SAMPLE, bounce, stage }));
    }
}

fn a_flipped_bit_in_the_mega_kernel_is_traced_to_its_bounce(device: &dyn Device) {
    let tamper: Tamper = Box::new(|launch, slots| {
        if argument::<JobArg>(launch, 1).bounces >= 2 {
            flip_sample(argument(launch, 0), slots);
        }
    });
    let cause = hunt(&Wrapper::tampering(device, "MEGA", "sample slots", tamper), Mode::Mega).cause;
    assert_eq!(cause, Some(Cause::Mega { sample: SAMPLE, bounce: 2 }));
}

fn a_bit_that_flips_only_in_company_is_said_to(device: &dyn Device) {
    let tamper: Tamper = Box::new(|launch, words| {
        let slots: SlotsArg = argument(launch, 0);
        if slots.batch.0.slots > 1 {
            flip_sample(slots, words);
        }
    });
    let cause = hunt(&Wrapper::tampering(device, "MEGA", "sample slots", tamper), Mode::Mega).cause;
    assert_eq!(cause, Some(Cause::Company));
}

fn a_replay_is_the_path_of_the_render(device: &dyn Device) {
    let scene = room();
    let mut settings = settings();
    settings.tracing.samples = 1;
    let rendered = kiln::render(device, &scene, &settings, &mut ()).unwrap();
    let steps = kiln::replay(device, &scene, &settings, PIXEL, 0).unwrap();
    let pixel = rendered.pictures[0].pixels()[(PIXEL[1] * settings.size[0] + PIXEL[0]) as usize];
    assert_eq!(steps.last().unwrap().radiance, pixel[..3]);
    assert!(steps[0].records[0].starts_with("ray from [0.1, 0.0, 0.0]"), "{}", steps[0]);
    let hits = steps.iter().filter(|step| step.stage == "INTERSECT").map(|step| step.bounce);
    assert!(hits.take(4).eq(0..4), "{steps:#?}");

    let outside = kiln::replay(device, &scene, &settings, [8, 0], 0).unwrap_err();
    assert_eq!(outside.to_string(), "pixel 8,0 is outside the size of 8x4");
}
