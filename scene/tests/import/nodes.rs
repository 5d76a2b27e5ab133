//! Node hierarchies, scenes, cameras and lights.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4};

use scene::glam::dvec3;
use scene::{Bounds, ImportOptions, LightKind, Projection, Scene};
use serde_json::json;

use crate::fixture::*;

fn names(scene: Scene) -> Vec<String> {
    scene.instances.into_iter().map(|instance| instance.name).collect()
}

#[test]
fn transforms_compose_from_the_root() {
    let nodes = json!([
        {"children": [1], "matrix": [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 10, 0, 0, 1]},
        {"mesh": 0, "translation": [0, 0, 1], "rotation": [0, 0, 0.707, 0.707], "scale": [-3, 1, 0]},
    ]);
    let Bounds { min, max } = Gltf::triangle().with("/nodes", nodes).scene().bounds().unwrap();
    assert_close(&min.to_array(), &[6.0, -6.0, 2.0]);
    assert_close(&max.to_array(), &[10.0, 0.0, 2.0]);
}

#[test]
fn the_default_scene_then_the_first_then_every_root() {
    let nodes = json!([{"mesh": 0, "name": "a"}, {"mesh": 0, "name": "b"}]);
    let scenes = json!([{"nodes": [0]}, {"nodes": [1], "name": "night"}]);
    let file = Gltf::triangle().with("/nodes", nodes).with("/scenes", scenes);
    assert_eq!(names(file.with("/scene", json!(1)).scene()), ["b"]);
    assert_eq!(names(file.scene()), ["a"]);
    assert_eq!(file.scene().warnings, ["other scenes are ignored: scene 1 \"night\""]);
    assert_eq!(names(file.with("/scenes", json!([])).scene()), ["a", "b"]);

    let choose = |index| {
        let mut options = ImportOptions::default();
        options.scene = Some(index);
        with_file("a.glb", &file.glb(), |path| Scene::load_with(path, &options))
    };
    assert_eq!(names(choose(1).unwrap()), ["b"]);
    assert!(choose(2).unwrap_err().to_string().ends_with(r#"no scene "2"; choose from "0", "1""#));
}

#[test]
fn nameless_nodes_borrow_a_name() {
    let nodes = json!([{"mesh": 0}, {"name": "Lid", "children": [2]}, {"mesh": 0}]);
    let file = Gltf::triangle().with("/nodes", nodes).with("/scenes/0/nodes", json!([2, 1, 0]));
    assert_eq!(names(file.scene()), ["node0", "Lid"]);
    assert_eq!(names(file.with("/meshes/0/name", json!("Disc")).scene()), ["Disc", "Disc"]);
}

#[test]
fn gpu_instances_lie_in_their_nodes_space() {
    let mut file = Gltf::triangle().with("/nodes/0/scale", json!([2, 2, 2]));
    let attributes = json!({
        "TRANSLATION": file.floats(&[[0.0, 0.0, 1.0], [5.0, 0.0, 0.0]]),
        "SCALE": file.floats(&[[1.0; 3], [3.0; 3]]),
    });
    let scene =
        file.with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes", attributes).scene();
    assert_eq!((scene.meshes.len(), scene.triangle_count()), (1, 2));
    assert_eq!(scene.bounds().unwrap().max, dvec3(16.0, 12.0, 2.0));
}

pub fn cameras_and_lights() -> Gltf {
    let light = |index: usize| json!({"KHR_lights_punctual": {"light": index}});
    let down = [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];
    let nodes = json!([
        {"children": [2], "translation": [0, 3, 0], "extensions": light(0)},
        {"camera": 0, "name": "Wide", "extensions": light(1), "scale": [5, 5, 5]},
        {"camera": 1, "name": "Top", "rotation": down, "extensions": light(2)},
        {"camera": 0, "scale": [0, 0, 0]},
    ]);
    let cameras = json!([
        {"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}},
        {"type": "orthographic", "orthographic": {"xmag": 9, "ymag": 4, "znear": 0, "zfar": 9}},
    ]);
    let lights = json!([
        {"type": "point", "color": [1, 0.5, 0], "intensity": 8, "range": 6},
        {"type": "directional"},
        {"type": "spot", "spot": {"innerConeAngle": 0.25}},
    ]);
    Gltf::triangle()
        .with("/nodes", nodes)
        .with("/scenes/0/nodes", json!([3, 1, 0]))
        .with("/cameras", cameras)
        .with("/extensions/KHR_lights_punctual/lights", lights)
}

#[test]
fn an_invisible_node_hides_the_meshes_and_lights_below_it() {
    let file = cameras_and_lights()
        .with("/extensionsRequired", json!(["KHR_node_visibility"]))
        .with("/nodes/2/mesh", json!(0))
        .with("/nodes/2/extensions/KHR_node_visibility/visible", json!(true));
    for (visible, counts) in [(true, [1, 3, 2]), (false, [0, 1, 2])] {
        let pointer = "/nodes/0/extensions/KHR_node_visibility/visible";
        let scene = file.with(pointer, json!(visible)).scene();
        assert_eq!([scene.instances.len(), scene.lights.len(), scene.cameras.len()], counts);
    }
}

#[test]
fn a_camera_has_its_clipping_planes_unless_they_leave_no_view() {
    let read = |near: f64, far: serde_json::Value| {
        let view = json!({"yfov": 0.5, "znear": near, "zfar": far});
        let scene = cameras_and_lights().with("/cameras/0/perspective", view).scene();
        let camera = scene.find_camera("Wide").unwrap();
        let is_warned = scene.warnings.iter().any(|warning| warning.contains("clip nothing"));
        (camera.near, camera.far, is_warned)
    };
    assert_eq!(read(0.5, json!(7)), (0.5, 7.0, false));
    assert_eq!(read(0.5, json!(null)), (0.5, f64::INFINITY, false));
    assert_eq!(read(0.5, json!(0)), (0.0, f64::INFINITY, true));
}

#[test]
fn cameras_come_depth_first() {
    let scene = cameras_and_lights().scene();
    let [top, wide] = &scene.cameras[..] else { panic!("{:?}", scene.cameras) };
    assert_eq!(top.projection, Projection::Orthographic { half_height: 4.0 });
    assert_eq!(top.transform.translation, dvec3(0.0, 3.0, 0.0));
    assert_eq!(wide.projection, Projection::Perspective { yfov_radians: 0.5 });
    assert!(scene.warnings[0].ends_with("are ignored: node 3"));

    assert_eq!(scene.find_camera("Top").unwrap().name, "Top");
    assert_eq!(scene.find_camera("1").unwrap().name, "Wide");
    let missing = scene.find_camera("2").unwrap_err().to_string();
    assert_eq!(missing, r#"there is no camera "2"; choose from "Top", "Wide""#);
}

#[test]
fn lights_are_in_world_space() {
    let scene = cameras_and_lights().scene();
    let [point, spot, sun] = &scene.lights[..] else { panic!("{:?}", scene.lights) };
    assert_eq!(point.kind, LightKind::Point { position: dvec3(0.0, 3.0, 0.0) });
    assert_eq!((point.intensity, point.range), ([8.0, 4.0, 0.0], Some(6.0)));
    assert_eq!(sun.kind, LightKind::Directional { direction: dvec3(0.0, 0.0, -1.0) });
    let LightKind::Spot { direction, inner_radians, outer_radians, .. } = spot.kind else {
        panic!("{spot:?}")
    };
    assert_close(&direction.to_array(), &[0.0, -1.0, 0.0]);
    assert_eq!((inner_radians, outer_radians), (0.25, FRAC_PI_4));
}

#[test]
fn a_negative_light_is_dark() {
    let intensity = "/extensions/KHR_lights_punctual/lights/0/intensity";
    let scene = cameras_and_lights().with(intensity, json!(-5)).scene();
    assert_eq!(scene.lights[0].intensity, [0.0; 3]);
    assert_eq!(scene.warnings[1], "negative light is set to 0: light 0");
}
