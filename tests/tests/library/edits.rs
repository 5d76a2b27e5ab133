//! A renderer follows a scene that changes, and uploads little.

use std::sync::atomic::Ordering::Relaxed;

use device_api::{Device, Mode};
use kiln::scene::glam::{DAffine3, DVec3, dvec3};
use kiln::scene::{Alpha, Camera, Instance, Material, Mesh, Primitive, Visibility};
use kiln::{Environment, Picture, RenderPass, RenderSettings, Renderer, Scene};

use crate::wrapper::Wrapper;

pub const CASES: crate::Cases = crate::cases![
    any_edit_gives_the_bits_of_a_new_render,
    a_camera_a_material_and_a_transform_upload_little,
    a_refused_edit_changes_nothing,
    an_edit_that_changes_nothing_keeps_the_film,
    handles_outlast_removals_and_are_refused_elsewhere,
    a_scene_with_no_camera_keeps_its_view,
    a_new_mesh_uploads_its_own_bytes,
    a_memory_limit_holds_as_the_scene_grows,
    a_full_device_leaves_no_mixture_of_two_scenes,
];

/// Two rippled sheets of 3200 triangles each, and three copies of a small one.
pub fn sheets(dynamic: bool) -> Scene {
    let sheet = |side: u32, material| {
        let point = |i| {
            let [x, y] = [i % (side + 1), i / (side + 1)].map(|n| n as f32 / side as f32);
            [x, y, 0.05 * (9.0 * x + 5.0 * y * material as f32).sin()]
        };
        let corners = (0..side * side).map(|cell| cell + cell / side);
        let cells =
            corners.flat_map(|a| [[a, a + 1, a + side + 2], [a, a + side + 2, a + side + 1]]);
        let positions = Vec::from_iter((0..(side + 1) * (side + 1)).map(point));
        Mesh::new("sheet", [Primitive::new(positions, Vec::from_iter(cells), material)])
    };
    let mut scene = Scene::default();
    scene.meshes = vec![sheet(40, 0), sheet(40, 1), sheet(2, 2)];
    scene.materials = [0.3, 0.5, 0.7].map(|red| Material::diffuse([red, 0.5, 0.5])).into();
    for (mesh, x, z) in
        [(0, -1.0, 0.0), (1, 0.0, 0.0), (2, -1.6, 0.3), (2, 0.6, 0.3), (2, 0.0, -1.0)]
    {
        scene.instances.push(Instance::new(
            "",
            mesh,
            DAffine3::from_translation(dvec3(x, -0.5, z)),
        ));
    }
    scene.cameras.push(Camera::looking_at(dvec3(0.0, 0.0, 3.0), DVec3::ZERO, 0.6));
    scene.environment = Environment::Color([1.0; 3]);
    scene.dynamic = dynamic;
    scene
}

pub fn settings(mode: Mode) -> RenderSettings {
    let mut settings = RenderSettings::default();
    settings.size = [24, 12];
    settings.tracing.samples = 2;
    settings.tracing.mode = Some(mode);
    settings
}

pub fn finish(renderer: &mut Renderer) -> Picture {
    assert!(renderer.run(&mut ()).unwrap().is_complete());
    renderer.film().picture(RenderPass::Combined).unwrap()
}

pub fn fresh(device: &dyn Device, scene: &Scene) -> Picture {
    kiln::render(device, scene, &settings(Mode::Mega), &mut ()).unwrap().pictures.remove(0)
}

fn any_edit_gives_the_bits_of_a_new_render(device: &dyn Device) {
    let edits: [fn(&mut Scene); 10] = [
        |scene| scene.materials[0].base_color[1] = 0.9,
        |scene| scene.materials[1].emission = [2.0; 3],
        |scene| scene.instances[1].transform *= DAffine3::from_rotation_y(0.4),
        |scene| {
            scene.materials[0].alpha = Alpha::Blend;
            scene.materials[0].base_color[3] = 0.5;
        },
        |scene| scene.materials[2].clearcoat = 1.0,
        |scene| scene.instances[2].transform *= DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0)),
        |scene| scene.meshes[0].primitives[0].positions.iter_mut().for_each(|p| p[1] *= 0.5),
        |scene| scene.cameras[0].transform.translation.x = 0.2,
        |scene| drop(scene.instances.remove(1)),
        |scene| scene.instances.clear(),
    ];
    for (dynamic, mode) in [(false, Mode::Mega), (true, Mode::Split)] {
        let mut scene = sheets(dynamic);
        let mut renderer = Renderer::new(device, &scene, &settings(mode)).unwrap();
        let mut last = finish(&mut renderer);
        for (index, edit) in edits.iter().enumerate() {
            edit(&mut scene);
            renderer.update(&scene).unwrap();
            let emptied = renderer.film().picture(RenderPass::Combined).unwrap();
            assert!(emptied.pixels().iter().all(|pixel| pixel[..3] == [0.0; 3]));
            let picture = finish(&mut renderer);
            assert!(picture != last && picture == fresh(device, &scene), "edit {index}");
            last = picture;
        }
    }
}

fn a_camera_a_material_and_a_transform_upload_little(device: &dyn Device) {
    let wrapper = Wrapper::new(device);
    let mut scene = sheets(true);
    let written = || wrapper.shared.written_bytes.swap(0, Relaxed);
    let mut renderer = Renderer::new(&wrapper, &scene, &settings(Mode::Mega)).unwrap();
    assert!(written() > 500_000);
    // From here on, an allocation would fail.
    wrapper.shared.is_full.store(true, Relaxed);

    let camera = Camera::looking_at(dvec3(1.0, 1.0, 2.0), DVec3::ZERO, 0.8);
    renderer.set_camera(&camera).unwrap();
    assert_eq!((renderer.update(&scene).unwrap(), written()), (0, 0));

    scene.materials[1].base_color = [0.1, 0.2, 0.3, 1.0];
    let sent = renderer.update(&scene).unwrap();
    assert!(sent == written() && (1..1000).contains(&sent), "{sent}");

    // A page each of nodes, leaves and instances.
    scene.instances[0].transform.translation += dvec3(2.5, 0.2, -0.4);
    let sent = renderer.update(&scene).unwrap();
    assert!(sent == written() && (1..=3 * 4096).contains(&sent), "{sent}");

    scene.cameras[0] = camera;
    assert!(finish(&mut renderer) == fresh(device, &scene));
}

fn a_refused_edit_changes_nothing(device: &dyn Device) {
    let mut scene = sheets(false);
    let mut renderer = Renderer::new(device, &scene, &settings(Mode::Mega)).unwrap();
    let before = finish(&mut renderer);
    scene.materials[0].clearcoat = 1.0;
    scene.instances[0].mesh = 9;
    assert!(renderer.update(&scene).unwrap_err().to_string().contains("mesh 9"));
    assert!(renderer.set_camera(&Camera::looking_at(DVec3::NAN, DVec3::ZERO, 1.0)).is_err());
    assert!(finish(&mut renderer) == before);
}

fn an_edit_that_changes_nothing_keeps_the_film(device: &dyn Device) {
    let scene = sheets(true);
    let mut renderer = Renderer::new(device, &scene, &settings(Mode::Mega)).unwrap();
    let before = finish(&mut renderer);
    assert_eq!(renderer.update(&scene).unwrap(), 0);
    renderer.edit(|edit| edit.set(edit.handle(1)?, scene.materials[1].clone())).unwrap();
    renderer.edit(|edit| edit.set_visibility(edit.handle(0)?, Visibility::ALL)).unwrap();
    assert!(renderer.film().picture(RenderPass::Combined).unwrap() == before);
}

fn handles_outlast_removals_and_are_refused_elsewhere(device: &dyn Device) {
    let mut scene = sheets(true);
    let [mut renderer, mut other] =
        [(); 2].map(|()| Renderer::new(device, &scene, &settings(Mode::Mega)).unwrap());
    let handles = |edit: &mut kiln::scene::Editor| {
        Ok((edit.handle::<Instance>(0)?, edit.handle::<Instance>(3)?, edit.handle::<Mesh>(0)?))
    };
    let (first, fourth, mesh) = renderer.edit(handles).unwrap();
    let refusal = |result: kiln::Result<()>| result.unwrap_err().to_string();
    assert!(
        refusal(renderer.edit(|edit| edit.remove_mesh(mesh))).contains("still has the instance")
    );
    renderer
        .edit(|edit| edit.remove_instance(first).and_then(|()| edit.remove_mesh(mesh)))
        .unwrap();
    let moved = DAffine3::from_translation(dvec3(-1.0, -0.2, 0.5));
    renderer.edit(|edit| edit.set_transform(fourth, moved)).unwrap();
    assert!(refusal(renderer.edit(|edit| edit.set_transform(first, moved))).contains("removed"));
    assert!(
        refusal(other.edit(|edit| edit.set_transform(fourth, moved))).contains("another scene")
    );

    scene.instances[3].transform = moved;
    scene.instances.remove(0);
    assert!(finish(&mut renderer) == fresh(device, &scene));
}

fn a_scene_with_no_camera_keeps_its_view(device: &dyn Device) {
    let mut scene = sheets(true);
    scene.cameras.clear();
    let mut renderer = Renderer::new(device, &scene, &settings(Mode::Mega)).unwrap();
    let view = renderer.camera().clone();
    scene.instances[0].transform.translation.x -= 5.0;
    renderer.update(&scene).unwrap();
    scene.cameras.push(view);
    assert!(finish(&mut renderer) == fresh(device, &scene));
}

fn a_new_mesh_uploads_its_own_bytes(device: &dyn Device) {
    let wrapper = Wrapper::new(device);
    let mut renderer = Renderer::new(&wrapper, &sheets(true), &settings(Mode::Mega)).unwrap();
    wrapper.shared.written_bytes.store(0, Relaxed);
    let corners = [[0.0, 0.0, 1.0], [0.5, 0.0, 1.0], [0.0, 0.5, 1.0]];
    let add = |edit: &mut kiln::scene::Editor| {
        let mesh = edit.add(Mesh::new("sail", [Primitive::new(corners, [[0, 1, 2]], 0)]));
        Ok(edit.add(Instance::new("sail", edit.index(mesh)?, DAffine3::IDENTITY)))
    };
    renderer.edit(add).unwrap();
    // A page or two of each array, where the scene has more than a hundred.
    assert!(wrapper.shared.written_bytes.load(Relaxed) <= 10 * 4096);
    assert!(finish(&mut renderer) == fresh(device, renderer.scene().scene()));
}

fn a_full_device_leaves_no_mixture_of_two_scenes(device: &dyn Device) {
    let wrapper = Wrapper::new(device);
    let mut scene = sheets(true);
    let mut renderer = Renderer::new(&wrapper, &scene, &settings(Mode::Mega)).unwrap();
    scene.instances[0].transform.translation.y += 0.3;
    scene.materials[1].emission = [1.0; 3];
    wrapper.shared.is_full.store(true, Relaxed);
    assert_eq!(renderer.update(&scene).unwrap_err().exit_code(), 5);
    assert_eq!(renderer.run(&mut ()).unwrap_err().exit_code(), 5);
    wrapper.shared.is_full.store(false, Relaxed);
    assert!(finish(&mut renderer) == fresh(device, &scene));
}

fn a_memory_limit_holds_as_the_scene_grows(device: &dyn Device) {
    let large = sheets(false);
    let mut small = large.clone();
    small.instances.truncate(1);
    let within = |scene, limit| {
        Renderer::with_memory_limit(device, scene, &settings(Mode::Split), Some(limit))
    };
    assert_eq!(within(&small, 1000).unwrap_err().exit_code(), 5);
    assert_eq!(device.mem_stats().peak_bytes, 0);

    let limit = 1 << 20;
    let mut renderer = within(&small, limit).unwrap();
    let first = *renderer.plan();
    assert_eq!(device.mem_stats().bytes, first.bytes());
    renderer.update(&large).unwrap();
    assert!(renderer.plan().paths < first.paths);
    assert_eq!(device.mem_stats().bytes, renderer.plan().bytes());
    let picture = finish(&mut renderer);

    let mut huge = large.clone();
    huge.environment = kiln::example_scene().environment;
    huge.add_objects(kiln::example_scene());
    assert_eq!(renderer.update(&huge).unwrap_err().exit_code(), 5);
    assert!(device.mem_stats().peak_bytes <= limit);
    assert!(picture == fresh(device, &large));
}
