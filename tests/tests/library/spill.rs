//! A scene that is larger than its device.

use device_api::{Device, Mode};
use kiln::scene::glam::DAffine3;
use kiln::scene::{Image, Instance, Pixels, Texture};
use kiln::{BakePass, BakeSettings, Job, Ray, RayQueries, Renderer, Runner, Scene};

use crate::edits::{finish, fresh, settings, sheets};
use crate::wrapper::Wrapper;

pub const CASES: crate::Cases = crate::cases![
    textures_go_first_then_attributes_then_the_bvh,
    a_limit_refuses_unless_the_host_is_allowed_enough,
    a_device_that_is_too_small_spills_by_itself,
];

const MIB: u64 = 1 << 20;

/// The sheets, with a texture of this many MiB.
fn textured(mib: u32) -> Scene {
    let mut scene = sheets(true);
    let texels = (0..mib << 18).map(|i| [i as u8, (i >> 10) as u8, 200, 255]).collect();
    scene.images.push(Image::new(1024, 256 * mib, Pixels::Rgba8(texels)));
    scene.materials[0].base_color_texture = Some(Texture::new(0));
    let sheet = &mut scene.meshes[0].primitives[0];
    sheet.uvs[0] = sheet.positions.iter().map(|&[x, y, _]| [x, y]).collect();
    scene.instances[0].name = "Sheet".into();
    scene
}

fn textures_go_first_then_attributes_then_the_bvh(device: &dyn Device) {
    let scene = textured(2);
    let wanted = fresh(device, &scene);
    let mut runner = Runner::new([device]);
    runner.host_memory = Some(4 * MIB);
    let mut last_names = Vec::new();
    for kib in [8192, 2048, 800, 600, 400, 160] {
        runner.memory_limit = Some(kib << 10);
        let rendered = runner.render(&scene, &settings(Mode::Split), &mut ()).unwrap();
        let stats = &rendered.stats.devices[0];
        assert!(rendered.pictures[0] == wanted && stats.planned_bytes <= kib << 10, "{kib}");
        let plan = runner.plan(&scene, Job::Render(&settings(Mode::Split)), None).unwrap();
        assert_eq!(plan[0].on_host, stats.on_host);
        last_names.push(stats.on_host.last().map_or(String::new(), |it| it.name.clone()));
    }
    last_names.dedup();
    let place = |name| last_names.iter().position(|it| it == name).expect(name);
    assert!(place("") == 0 && place("scene texels") == 1, "{last_names:?}");
    assert!(
        last_names.len() >= 4 && place("scene nodes") == last_names.len() - 1,
        "{last_names:?}"
    );
}

fn a_limit_refuses_unless_the_host_is_allowed_enough(device: &dyn Device) {
    let scene = textured(2);
    let mut settings = BakeSettings::default();
    settings.objects = vec!["Sheet".into()];
    settings.passes = vec![BakePass::Albedo, BakePass::Combined];
    settings.size = [8, 8];
    settings.samples = Some(2);
    let mut runner = Runner::new([device]);
    let wanted = runner.bake(&scene, &settings, &mut ()).unwrap().pictures;
    runner.memory_limit = Some(2 * MIB);
    for host_memory in [None, Some(MIB)] {
        runner.host_memory = host_memory;
        assert_eq!(runner.bake(&scene, &settings, &mut ()).unwrap_err().exit_code(), 5);
    }
    runner.host_memory = Some(3 * MIB);
    assert!(runner.bake(&scene, &settings, &mut ()).unwrap().pictures == wanted);
}

fn a_device_that_is_too_small_spills_by_itself(device: &dyn Device) {
    let small = Wrapper::new(device);
    let scene = textured(32);
    let rendered = kiln::render(&small, &scene, &settings(Mode::Split), &mut ()).unwrap();
    assert_eq!(rendered.stats.devices[0].on_host[0].name, "scene texels");

    let ray = Ray::new([-0.5, 0.0, 3.0], [0.0, 0.0, -1.0]);
    assert_eq!(RayQueries::new(&small, &scene).unwrap().any_hits(&[ray]).unwrap(), [true]);

    let mut renderer = Renderer::new(&small, &scene, &settings(Mode::Split)).unwrap();
    assert!(renderer.plan().spilled_bytes >= 32 * MIB);
    assert!(finish(&mut renderer) == rendered.pictures[0]);
    renderer.edit(|edit| Ok(edit.add(Instance::new("", 0, DAffine3::IDENTITY)))).unwrap();
    assert!(device.mem_stats().peak_bytes < 24 * MIB);
    assert!(finish(&mut renderer) == fresh(device, renderer.scene().scene()));
}
