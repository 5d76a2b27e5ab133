//! Backgrounds, the shadow catcher, the lens, and the views that staging chooses.

use std::f64::consts::PI;

use device_api::{Device, Mode};
use kiln::{
    Background, Denoise, Motion, Picture, RenderPass, RenderSettings, Renderer, Runner, Staging,
};
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Camera, Environment, Light, LightKind, Material, Scene};

use crate::measure::{render, settings};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    alpha_is_what_objects_cover_and_the_sky_still_lights_them,
    a_pane_hides_what_it_does_not_let_through,
    a_catcher_loses_the_form_factor_of_what_stands_over_it,
    a_lamps_shadow_is_whole_and_an_open_catcher_has_no_noise,
    a_lens_blurs_by_its_circle_of_confusion,
    a_staged_picture_has_one_digest_in_both_modes_and_in_a_renderer,
    any_shape_is_framed_whole_and_large,
    a_models_own_floor_is_not_framed,
    lamps_of_any_strength_give_one_exposure,
    a_white_model_gets_a_grey_background,
    tinted_glass_tints_a_coloured_background,
    a_previews_shadow_does_not_reach_its_border,
    what_cannot_be_seen_is_not_framed,
    light_gets_into_a_closed_room,
    a_turntable_is_the_model_turning_under_a_still_sky,
];

const SKY: [f32; 3] = [0.5, 1.0, 2.0];

fn under_sky(scene: Scene, camera: Camera) -> Scene {
    changed(scene, |scene| {
        (scene.environment, scene.cameras) = (Environment::Color(SKY), vec![camera])
    })
}

fn against(background: Background, size: [u32; 2], samples: u32) -> RenderSettings {
    changed(settings(size, samples, 4), |it| it.background = background)
}

#[track_caller]
fn assert_near(found: [f32; 4], wanted: [f32; 4], within: f32) {
    assert!((0..4).all(|i| (found[i] - wanted[i]).abs() <= within), "{found:?}, not {wanted:?}");
}

fn mean(picture: &Picture) -> [f32; 4] {
    let pixels = picture.pixels();
    [0, 1, 2, 3].map(|i| pixels.iter().map(|pixel| pixel[i]).sum::<f32>() / pixels.len() as f32)
}

/// The card covers the first pixel, and a quarter of the second.
fn alpha_is_what_objects_cover_and_the_sky_still_lights_them(device: &dyn Device) {
    let card = quad(corners(dvec3(-3.5, 0.0, 0.0), 3.0 * DVec3::X, 3.0 * DVec3::Y));
    let scene = under_sky(
        scene_of(card, Material::diffuse([0.5; 3])),
        parallel_view(DVec3::Z, DVec3::Z, 1.0),
    );
    let lit = [0.25, 0.5, 1.0];
    for (background, behind) in [
        (Background::None, [0.0; 4]),
        (Background::Color([1.0, 0.0, 0.5]), [1.0, 0.0, 0.5, 1.0]),
        (Background::Sky, [0.5, 1.0, 2.0, 1.0]),
    ] {
        let pictures = render(device, &scene, &against(background, [3, 1], 64)).pictures;
        for (&found, share) in pictures[0].pixels().iter().zip([1.0, 0.25, 0.0]) {
            let wanted = [0, 1, 2, 3]
                .map(|i| share * lit.get(i).unwrap_or(&1.0) + (1.0 - share) * behind[i]);
            assert_near(found, wanted, 1e-5);
        }
    }
}

/// A picture with alpha, put over the colour of the sky, is the picture of that sky.
fn a_pane_hides_what_it_does_not_let_through(device: &dyn Device) {
    let glass = changed(glossy(DVec3::splat(0.5), 0.0, 0.0), |it| it.transmission = 1.0);
    let scene =
        under_sky(scene_of(ground(DVec3::Z), glass), parallel_view(DVec3::Z, DVec3::Z, 1.0));
    let [clear, whole] = [Background::None, Background::Sky]
        .map(|it| mean(&render(device, &scene, &against(it, [8, 8], 256)).pictures[0]));
    assert!((0.5..0.56).contains(&clear[3]), "{clear:?}");
    assert_near(
        [0, 1, 2, 3].map(|i| clear[i] + (1.0 - clear[3]) * SKY.get(i).unwrap_or(&1.0)),
        whole,
        1e-4,
    );
}

/// A catcher, a black square of side 2 at a height of 1, and a camera between them.
fn roofed(at: DVec3) -> (Scene, RenderSettings) {
    let mut scene = scene_of(ground(DVec3::Y), Material::diffuse([0.5; 3]));
    add(&mut scene, quad(corners(DVec3::Y, DVec3::X, DVec3::Z)), Material::diffuse([0.0; 3]));
    let settings =
        changed(against(Background::None, [8, 8], 256), |it| it.shadow_catcher = Some(0));
    (under_sky(scene, parallel_view(at + 0.5 * DVec3::Y, DVec3::Y, 1e-4)), settings)
}

fn a_catcher_loses_the_form_factor_of_what_stands_over_it(device: &dyn Device) {
    let (scene, mut settings) = roofed(DVec3::ZERO);
    let slope = 0.5f64.sqrt();
    let hidden = (4.0 / PI * slope * slope.atan()) as f32;
    assert_near(
        mean(&render(device, &scene, &settings).pictures[0]),
        [0.0, 0.0, 0.0, hidden],
        0.004,
    );
    settings.background = Background::Sky;
    let [r, g, b] = SKY.map(|it| it * (1.0 - hidden));
    assert_near(mean(&render(device, &scene, &settings).pictures[0]), [r, g, b, 1.0], 0.008);
}

fn a_lamps_shadow_is_whole_and_an_open_catcher_has_no_noise(device: &dyn Device) {
    for (x, alpha) in [(0.0, 1.0), (3.0, 0.0)] {
        let (mut scene, settings) = roofed(x * DVec3::X);
        scene.environment = Environment::Color([0.0; 3]);
        scene
            .lights
            .push(Light::new(LightKind::Point { position: 4.0 * DVec3::Y }, [9.0, 5.0, 1.0]));
        let pictures = render(device, &scene, &settings).pictures;
        pictures[0]
            .pixels()
            .iter()
            .for_each(|&pixel| assert_near(pixel, [0.0, 0.0, 0.0, alpha], 1e-6));
    }
    let (mut scene, settings) = roofed(DVec3::ZERO);
    scene.instances.pop();
    scene.environment = kiln::studio_sky();
    assert!(
        render(device, &scene, &settings).pictures[0]
            .pixels()
            .iter()
            .all(|&pixel| pixel == [0.0; 4])
    );
}

/// Of a disk that an edge crosses, the share beyond it is that of a circular segment.
fn a_lens_blurs_by_its_circle_of_confusion(device: &dyn Device) {
    let half = quad(corners(dvec3(-9.0, 0.0, 0.0), 9.0 * DVec3::X, 9.0 * DVec3::Y));
    let pixel = 0.01;
    for (focus, blur) in [(4.0, 0.0), (2.0, 0.2), (8.0, 0.1)] {
        let mut camera =
            Camera::looking_at(4.0 * DVec3::Z, DVec3::ZERO, 2.0 * (pixel / 8.0f64).atan());
        (camera.lens_radius, camera.focus, camera.near) = (0.2, focus, 0.5);
        let scene = under_sky(scene_of(half.clone(), Material::diffuse([0.0; 3])), camera);
        let pictures = render(device, &scene, &against(Background::None, [48, 1], 1024)).pictures;
        for (column, found) in (0..).zip(pictures[0].pixels()) {
            let x = ((f64::from(column) - 23.5) * pixel / blur).clamp(-1.0, 1.0);
            let wanted = (x.acos() - x * (1.0 - x * x).sqrt()) / PI;
            assert!(
                (f64::from(found[3]) - wanted).abs() < 0.02,
                "{focus} {column}: {found:?}, not {wanted}"
            );
        }
    }
}

fn staged(
    device: &dyn Device,
    mut scene: Scene,
    change: impl FnOnce(&mut Staging, &mut RenderSettings),
) -> (Scene, RenderSettings) {
    let (mut staging, mut settings) = Staging::preview();
    (settings.size, settings.tracing.samples) = ([40, 32], 8);
    change(&mut staging, &mut settings);
    scene.environment = kiln::studio_sky();
    staging.apply(device, &mut scene, &mut settings, None).unwrap();
    (scene, settings)
}

fn block(size: DVec3, material: Material) -> Scene {
    scene_of(room(1, |corner| -corner * size), material)
}

fn a_staged_picture_has_one_digest_in_both_modes_and_in_a_renderer(device: &dyn Device) {
    let glass = changed(glossy(DVec3::splat(0.8), 0.0, 0.0), |it| it.transmission = 1.0);
    let mut model = block(DVec3::ONE, Material::diffuse([0.6, 0.2, 0.1]));
    add(&mut model, quad(corners(dvec3(0.0, 0.0, 1.5), 2.0 * DVec3::X, DVec3::Y)), glass);
    let backgrounds = [Background::None, Background::Sky, Background::Color([0.2, 0.4, 0.6])];
    for (background, denoise) in
        backgrounds.into_iter().flat_map(|it| [(it, None), (it, Some(Denoise::Filter))])
    {
        let (scene, mut settings) = staged(device, model.clone(), |staging, settings| {
            (staging.picks_background, staging.view.aperture) = (false, Some(0.1));
            (settings.background, settings.denoise) = (background, denoise);
            settings.passes = RenderPass::ALL.into();
        });
        let wanted = render(device, &scene, &settings).pictures;
        for mode in [Mode::Split, Mode::Mega] {
            settings.tracing.mode = Some(mode);
            assert!(
                render(device, &scene, &settings).pictures == wanted,
                "{background} {denoise:?} {mode}"
            );
        }
        let mut renderer =
            Renderer::new(device, &scene, &changed(settings.clone(), |it| it.tracing.mode = None))
                .unwrap();
        assert!(renderer.run(&mut ()).unwrap().is_complete());
        assert!(renderer.pictures().unwrap() == wanted, "{background} {denoise:?}");
    }
}

/// The share of a preview that the model covers, and its first and last column and row.
fn silhouette(device: &dyn Device, model: Scene) -> (f32, [usize; 4]) {
    let (scene, settings) = staged(device, model, |staging, settings| {
        (staging.has_ground, staging.picks_background, settings.background) =
            (false, false, Background::None);
    });
    let picture = &render(device, &scene, &settings).pictures[0];
    let covered = || {
        (0..)
            .zip(picture.pixels())
            .filter(|(_, pixel)| pixel[3] > 0.0)
            .map(|(at, _): (usize, _)| [at % 40, at / 40])
    };
    let ends = [0, 1].map(|axis| {
        [covered().map(|it| it[axis]).min().unwrap(), covered().map(|it| it[axis]).max().unwrap()]
    });
    (mean(picture)[3], ends.as_flattened().try_into().unwrap())
}

fn any_shape_is_framed_whole_and_large(device: &dyn Device) {
    let grey = || Material::diffuse([0.5; 3]);
    let rods = DVec3::AXES.map(|axis| (block(DVec3::ONE + 9.0 * axis, grey()), 0.05));
    let cards = DVec3::AXES
        .into_iter()
        .flat_map(|axis| [axis, -axis])
        .map(|normal| (scene_of(ground(normal), grey()), 0.22));
    let far = changed(block(DVec3::splat(1e-3), grey()), |it| {
        it.instances[0].transform = DAffine3::from_translation(DVec3::splat(500.0))
    });
    for (index, (model, least)) in rods.into_iter().chain(cards).chain([(far, 0.3)]).enumerate() {
        let (share, [left, right, top, bottom]) = silhouette(device, model);
        assert!(share > least, "{index}: {share}");
        assert!(left > 0 && right < 39 && top > 0 && bottom < 31, "{index}");
        assert!(right - left >= 30 || bottom - top >= 24, "{index}: {left} {right} {top} {bottom}");
        assert!((left + right).abs_diff(39) <= 5 && (top + bottom).abs_diff(31) <= 5, "{index}");
    }
}

fn a_models_own_floor_is_not_framed(device: &dyn Device) {
    let model = block(DVec3::ONE, Material::diffuse([0.5; 3]));
    let mut floored = model.clone();
    add(&mut floored, ground(DVec3::Y), Material::diffuse([0.5; 3])).transform =
        DAffine3::from_translation(-DVec3::Y);
    let [alone, floored] = [model, floored].map(|model| staged(device, model, |_, _| {}).0.cameras);
    assert_eq!(alone, floored);
}

fn lamps_of_any_strength_give_one_exposure(device: &dyn Device) {
    let middle = |intensity: f32, emission: f32| {
        let mut model =
            block(DVec3::ONE, glowing(DVec3::splat(0.5), DVec3::splat(emission.into())));
        model
            .lights
            .push(Light::new(LightKind::Point { position: dvec3(2.0, 2.0, 5.0) }, [intensity; 3]));
        let (scene, settings) = staged(device, model, |_, _| {});
        render(device, &scene, &settings).pictures[0].pixels()[18 * 40 + 17][1]
    };
    let [weak, strong, photometric] = [1.0, 200.0, 200.0 * 683.0].map(|it| middle(it, 0.0));
    assert!((0.25..0.5).contains(&weak) && (0.5..0.95).contains(&strong), "{weak} {strong}");
    assert!((strong - photometric).abs() < 1e-3, "{strong} {photometric}");
    assert!((1.5..2.1).contains(&middle(0.0, 5000.0)));
}

fn a_white_model_gets_a_grey_background(device: &dyn Device) {
    let background = |material| staged(device, block(DVec3::ONE, material), |_, _| {}).1.background;
    assert_eq!(background(Material::diffuse([0.8; 3])), Background::Color([1.0; 3]));
    assert_eq!(
        background(changed(Material::default(), |it| it.unlit = true)),
        Background::Color([0.3; 3])
    );
}

fn tinted_glass_tints_a_coloured_background(device: &dyn Device) {
    let glass = changed(glossy(dvec3(0.9, 0.1, 0.4), 0.0, 0.0), |it| it.transmission = 1.0);
    let scene =
        under_sky(scene_of(ground(DVec3::Z), glass), parallel_view(DVec3::Z, DVec3::Z, 1.0));
    let [colored, whole] = [Background::Color(SKY), Background::Sky]
        .map(|it| mean(&render(device, &scene, &against(it, [4, 4], 64)).pictures[0]));
    assert_near(colored, whole, 1e-4);
}

fn a_previews_shadow_does_not_reach_its_border(device: &dyn Device) {
    let (scene, mut settings) =
        staged(device, block(DVec3::ONE, Material::diffuse([0.5; 3])), |staging, settings| {
            (staging.picks_background, settings.background) = (false, Background::None);
        });
    let [fading, whole] = [true, false].map(|fades| {
        settings.fades_shadows = fades;
        let picture = &render(device, &scene, &settings).pictures[0];
        picture.pixels().iter().skip(39).step_by(40).map(|pixel| pixel[3]).fold(0.0, f32::max)
    });
    assert!(fading == 0.0 && whole > 0.05, "{fading} {whole}");
}

fn what_cannot_be_seen_is_not_framed(device: &dyn Device) {
    let model = block(DVec3::ONE, Material::diffuse([0.5; 3]));
    let mut cluttered = model.clone();
    add(&mut cluttered, ground(DVec3::Y), Material::default()).transform =
        DAffine3::from_translation(-50.0 * DVec3::Y) * DAffine3::from_scale(DVec3::ZERO);
    let clear = changed(Material::default(), |it| {
        (it.alpha, it.base_color[3]) = (scene::Alpha::Mask { cutoff: 0.5 }, 0.0)
    });
    add(&mut cluttered, room(1, |corner| -9.0 * corner), clear);
    let [alone, cluttered] = [model, cluttered].map(|model| staged(device, model, |_, _| {}).0);
    assert_eq!(alone.cameras, cluttered.cameras);
    assert_eq!(
        alone.instances.last().unwrap().transform,
        cluttered.instances.last().unwrap().transform
    );
}

fn light_gets_into_a_closed_room(device: &dyn Device) {
    let (scene, settings) =
        staged(device, scene_of(room(1, |corner| corner), Material::diffuse([0.5; 3])), |_, _| {});
    let middle = render(device, &scene, &settings).pictures[0].pixels()[16 * 40 + 22];
    assert!((0.2..0.6).contains(&middle[1]), "{middle:?}");
}

fn a_turntable_is_the_model_turning_under_a_still_sky(device: &dyn Device) {
    let mut scene = block(dvec3(2.0, 1.0, 0.5), Material::diffuse([0.6; 3]));
    add(
        &mut scene,
        room(1, |corner| dvec3(1.5, 1.0, 0.0) - 0.4 * corner),
        Material::diffuse([0.8, 0.1, 0.1]),
    );
    scene.environment = kiln::studio_sky();
    scene
        .lights
        .push(Light::new(LightKind::Directional { direction: dvec3(-0.6, -0.8, 0.0) }, [2.0; 3]));
    let (mut staging, mut settings) = Staging::preview();
    staging.added_lamps = 1;
    (settings.size, settings.tracing.samples, settings.denoise) = ([24, 24], 128, None);
    let mut motion = Motion::turntable(3);
    staging.apply(device, &mut scene, &mut settings, Some(&mut motion)).unwrap();
    let mut frames = Vec::new();
    let mut keep = |_, pictures: &[Picture]| {
        frames.push(pictures[0].clone());
        Ok(())
    };
    Runner::new([device]).sequence((&scene, &settings), &motion, None, &mut keep, &mut ()).unwrap();
    assert!(frames.len() == 3 && frames[0] == render(device, &scene, &settings).pictures[0]);

    scene.instances[..2]
        .iter_mut()
        .for_each(|it| it.transform = DAffine3::from_rotation_y(2.0 * PI / 3.0));
    let turned = &render(device, &scene, &settings).pictures[0];
    let apart = |frame: &Picture| {
        let pairs = frame.pixels().as_flattened().iter().zip(turned.pixels().as_flattened());
        pairs.map(|(a, b)| (a - b).abs()).sum::<f32>() / (24.0 * 24.0 * 3.0)
    };
    assert!(
        apart(&frames[1]) < 0.005 && apart(&frames[2]) > 0.02,
        "{} {}",
        apart(&frames[1]),
        apart(&frames[2])
    );
}
