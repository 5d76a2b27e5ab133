//! A renderer under a window: frames, new settings, picking, and the film where it lies.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use device_api::{Buffer, Device, Mode};
use kiln::scene::Camera;
use kiln::scene::glam::{DAffine3, DVec3, dvec3};
use kiln::{Display, PixelFormat, Ray, RayQueries, RenderPass, RenderSettings, Renderer};

use crate::edits::{finish, settings, sheets};
use crate::wrapper::Wrapper;

pub const CASES: crate::Cases = crate::cases![
    add_up_to_the_bits_of_a_run,
    a_first_one_that_does_not_fit_covers_the_whole_view,
    new_settings_give_the_bits_of_a_new_render_and_upload_nothing,
    a_lower_target_holds_after_a_camera_move,
    picking_shares_the_scene_and_follows_its_edits,
    the_film_is_read_and_converted_where_it_lies,
];

fn render(device: &dyn Device, settings: &RenderSettings) -> kiln::Picture {
    kiln::render(device, &sheets(true), settings, &mut ()).unwrap().pictures.remove(0)
}

fn add_up_to_the_bits_of_a_run(device: &dyn Device) {
    for (mode, micros) in [(Mode::Mega, 0), (Mode::Split, 300), (Mode::Split, 50_000)] {
        let mut settings = settings(mode);
        settings.size = [13, 7];
        settings.tracing.samples = 5;
        let mut renderer = Renderer::new(device, &sheets(true), &settings).unwrap();
        let mut frames = 0;
        while !renderer.frame(Duration::from_micros(micros)).unwrap().is_complete() {
            frames += 1;
            assert!(frames < 1000, "the frames make no progress");
        }
        assert!(
            renderer.film().picture(RenderPass::Combined).unwrap() == render(device, &settings)
        );
    }
}

fn a_first_one_that_does_not_fit_covers_the_whole_view(device: &dyn Device) {
    let mut scene = sheets(true);
    scene.materials.iter_mut().for_each(|material| material.unlit = true);
    let mut settings = settings(Mode::Split);
    // No device's first step has this many paths.
    settings.size = [1000, 500];
    settings.tracing.samples = 1;
    let mut renderer = Renderer::new(device, &scene, &settings).unwrap();
    assert_eq!(renderer.frame(Duration::ZERO).unwrap().progress.done, 0);
    let coarse = renderer.film().picture(RenderPass::Combined).unwrap();
    let fine = finish(&mut renderer);
    assert!(coarse.pixels().iter().all(|pixel| pixel[0] >= 0.29));
    let pairs = coarse.pixels().iter().zip(fine.pixels());
    let alike = pairs.filter(|(coarse, fine)| coarse[0] == fine[0]).count();
    assert!((400_000..500_000).contains(&alike), "{alike}");
}

fn new_settings_give_the_bits_of_a_new_render_and_upload_nothing(device: &dyn Device) {
    let wrapper = Wrapper::new(device);
    let mut settings = settings(Mode::Mega);
    let mut renderer = Renderer::new(&wrapper, &sheets(true), &settings).unwrap();
    let changes: [fn(&mut RenderSettings); 7] = [
        |it| it.size = [40, 9],
        |it| it.tracing.samples = 5,
        |it| it.tracing.samples = 3,
        |it| it.tracing.seed = 7,
        |it| it.tracing.bounces = 1,
        |it| it.passes = vec![RenderPass::Combined, RenderPass::Depth],
        |it| it.size = [5, 30],
    ];
    for (index, change) in changes.iter().enumerate() {
        change(&mut settings);
        wrapper.shared.written_bytes.store(0, Relaxed);
        renderer.set_settings(&settings).unwrap();
        assert_eq!(wrapper.shared.written_bytes.load(Relaxed), 0, "change {index}");
        assert!(finish(&mut renderer) == render(device, &settings), "change {index}");
        assert_eq!(device.mem_stats().bytes, renderer.plan().bytes());
    }
    assert_eq!(renderer.resize([0, 4]).unwrap_err().exit_code(), 2);
    settings.tracing.mode = Some(Mode::Split);
    renderer.set_settings(&settings).unwrap();
    assert!(finish(&mut renderer) == render(device, &settings));
}

fn a_lower_target_holds_after_a_camera_move(device: &dyn Device) {
    let settings = settings(Mode::Mega);
    let mut renderer = Renderer::new(device, &sheets(true), &settings).unwrap();
    renderer.add_samples(64).unwrap();
    finish(&mut renderer);
    renderer.set_camera(&Camera::looking_at(DVec3::ONE, DVec3::ZERO, 0.5)).unwrap();
    renderer.set_settings(&settings).unwrap();
    assert_eq!(renderer.run(&mut ()).unwrap().progress.done, 24 * 12 * 2);
}

fn picking_shares_the_scene_and_follows_its_edits(device: &dyn Device) {
    let wrapper = Wrapper::new(device);
    let mut renderer = Renderer::new(&wrapper, &sheets(true), &settings(Mode::Mega)).unwrap();
    let pick = |renderer: &Renderer| {
        let ray = Ray::new([-0.5, 0.0, 3.0], [0.0, 0.0, -1.0]);
        RayQueries::of(renderer.scene()).closest_hits(&[ray]).unwrap()[0].map(|hit| hit.instance)
    };
    wrapper.shared.written_bytes.store(0, Relaxed);
    assert_eq!(pick(&renderer), Some(0));
    assert_eq!(wrapper.shared.written_bytes.load(Relaxed), size_of::<Ray>() as u64);
    let before = DAffine3::from_translation(dvec3(-1.0, -0.5, 1.0));
    renderer.edit(|edit| edit.set_transform(edit.handle(4)?, before)).unwrap();
    assert_eq!(pick(&renderer), Some(4));
}

fn the_film_is_read_and_converted_where_it_lies(device: &dyn Device) {
    let mut renderer = Renderer::new(device, &sheets(true), &settings(Mode::Mega)).unwrap();
    let picture = finish(&mut renderer);
    let film = renderer.film();
    let queue = &mut *device.queue().unwrap();
    let sums = film.sums().to_vec(queue).unwrap();
    assert_eq!(sums.len(), 4 * picture.pixels().len());
    for (sum, &[red, green, blue, _]) in sums.chunks(4).zip(picture.pixels()) {
        assert_eq!(sum, [2.0 * red, 2.0 * green, 2.0 * blue, 2.0]);
    }

    let (pass, format, display) = (RenderPass::Combined, PixelFormat::BYTE, Display::default());
    let pixels = Buffer::zeroed(device, "window", 24 * 12).unwrap();
    film.pixels_into(pass, format, Some(&display), &pixels).unwrap();
    let wanted = film.pixels(pass, format, Some(&display)).unwrap();
    assert!(bytemuck::cast_slice::<_, u8>(&pixels.to_vec(queue).unwrap()) == wanted);
    assert!(film.pixels_into(pass, PixelFormat::HALF, None, &pixels).is_err());
}
