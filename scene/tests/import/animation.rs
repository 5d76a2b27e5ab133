//! Poses at a time, against values worked out from the specification's formulas.

use std::f64::consts::PI;

use scene::glam::{DVec3, dvec3};
use scene::{Error, LightKind, Scene};
use serde_json::json;

use crate::fixture::*;
use crate::geometry;

impl Gltf {
    /// Adds an animation of one channel.
    fn animate(
        &mut self,
        name: &str,
        (node, path): (usize, &str),
        mode: &str,
        times: &[f32],
        output: usize,
    ) {
        let input = self.floats(times.as_chunks::<1>().0);
        let sampler = json!({"input": input, "output": output, "interpolation": mode});
        let channel = json!({"sampler": 0, "target": {"node": node, "path": path}});
        self.push(
            "animations",
            json!({"name": name, "samplers": [sampler], "channels": [channel]}),
        );
    }

    fn at(&self, time: f64) -> Scene {
        self.load_with(|options| options.time = Some(time)).unwrap()
    }

    /// Where a point of the first instance is.
    fn point_at(&self, time: f64, point: DVec3) -> [f64; 3] {
        self.at(time).instances[0].transform.transform_point3(point).to_array()
    }
}

fn animated<const N: usize>(path: &str, mode: &str, times: &[f32], values: &[[f32; N]]) -> Gltf {
    let mut file = Gltf::triangle();
    let output = file.floats(values);
    file.animate("Move", (0, path), mode, times, output);
    file
}

fn along_x(values: &[f32]) -> Vec<[f32; 3]> {
    values.iter().map(|&x| [x, 0.0, 0.0]).collect()
}

fn about_z(degrees: f64) -> [f32; 4] {
    let (sin, cos) = libm::sincos(degrees * PI / 360.0);
    [0.0, 0.0, sin as f32, cos as f32]
}

fn direction(degrees: f64) -> [f64; 3] {
    let (sin, cos) = libm::sincos(degrees * PI / 180.0);
    [cos, sin, 0.0]
}

/// A morphed mesh with a channel of each property, and all three interpolations.
pub fn everything() -> Gltf {
    let mut file = geometry::morphed();
    let vectors = file.floats(&along_x(&[1.0, 2.0]));
    let turns = file.floats(&[about_z(0.0), about_z(90.0)]);
    let weights = file.floats(&[[0.5]; 12]);
    file.animate("a", (0, "translation"), "STEP", &[0.0, 2.0], vectors);
    file.animate("b", (1, "rotation"), "LINEAR", &[0.0, 2.0], turns);
    file.animate("c", (1, "scale"), "LINEAR", &[0.0, 2.0], vectors);
    file.animate("d", (2, "weights"), "CUBICSPLINE", &[0.0, 2.0], weights);
    file
}

#[test]
fn steps_and_lines_hold_their_ends() {
    let times = [0.1, 0.5, 2.5];
    let x = |mode, time| {
        animated("translation", mode, &times, &along_x(&[1.0, 3.0, -5.0]))
            .point_at(time, DVec3::ZERO)[0]
    };
    let asked = [-7.0, 0.1, 0.3, 0.5, 1.0, 2.5, 1e300];
    assert_eq!(asked.map(|time| x("STEP", time)), [1.0, 1.0, 1.0, 3.0, 3.0, -5.0, -5.0]);
    assert_close(&asked.map(|time| x("LINEAR", time)), &[1.0, 1.0, 2.0, 3.0, 1.0, -5.0, -5.0]);
}

#[test]
fn a_time_falls_on_the_keyframe_that_is_written_with_its_digits() {
    // As an `f32`, 0.1 is a little more than it is as an `f64`.
    let file = animated("translation", "STEP", &[0.0, 0.1], &along_x(&[1.0, 2.0]));
    assert_eq!(file.point_at(0.1, DVec3::ZERO)[0], 2.0);
}

#[test]
fn a_cubic_spline_reproduces_a_cubic() {
    // x = t³ − t, with its slopes as the tangents. The outer two tangents must not be read.
    let values = along_x(&[99.0, 0.0, 2.0, 26.0, 24.0, 99.0]);
    let file = animated("translation", "CUBICSPLINE", &[1.0, 3.0], &values);
    let found = [0.0, 1.5, 2.0, 2.75, 4.0].map(|time| file.point_at(time, DVec3::ZERO)[0]);
    assert_eq!(found, [0.0, 1.875, 6.0, 18.046875, 24.0]);
}

#[test]
fn a_rotation_is_steady_and_takes_the_short_way() {
    for sign in [1.0, -1.0] {
        let ends = [about_z(0.0), about_z(160.0).map(|it| it * sign)];
        let file = animated("rotation", "LINEAR", &[0.0, 1.0], &ends);
        assert_close(&file.point_at(0.25, DVec3::X), &direction(40.0));
    }
    let still = animated("rotation", "LINEAR", &[0.0, 1.0], &[about_z(30.0); 2]);
    assert_close(&still.point_at(0.5, DVec3::X), &direction(30.0));
}

#[test]
fn cubic_and_quantised_rotations_are_normalised() {
    let flat = [0.0; 4];
    let values = [flat, about_z(0.0), flat, flat, about_z(120.0), flat];
    let cubic = animated("rotation", "CUBICSPLINE", &[0.0, 1.0], &values);
    assert_close(&cubic.point_at(0.5, DVec3::X), &direction(60.0));

    let mut file = Gltf::triangle();
    let output = file.accessor(I8, &[[0i8, 0, 0, 127], [0, 0, 90, 90]]);
    file.json["accessors"][output]["normalized"] = json!(true);
    file.animate("", (0, "rotation"), "LINEAR", &[0.0, 3.0], output);
    assert_close(&file.point_at(1.0, DVec3::X), &direction(30.0));
}

#[test]
fn what_is_not_animated_keeps_its_stored_value() {
    let grows = animated("scale", "LINEAR", &[0.0, 1.0], &[[1.0; 3], [3.0; 3]]);
    let turns = animated("rotation", "STEP", &[0.0], &[about_z(180.0)]);
    let parts =
        json!({"mesh": 0, "translation": [0, 0, 7], "rotation": about_z(90.0), "scale": [5, 5, 5]});
    let matrix = json!({"mesh": 0, "matrix": [0, 5, 0, 0, -5, 0, 0, 0, 0, 0, 5, 0, 0, 0, 7, 1]});
    for node in [parts, matrix] {
        assert_close(
            &grows.with("/nodes/0", node.clone()).point_at(0.5, DVec3::X),
            &[0.0, 2.0, 7.0],
        );
        assert_close(&turns.with("/nodes/0", node).point_at(0.5, DVec3::X), &[-5.0, 0.0, 7.0]);
    }
}

#[test]
fn children_cameras_and_lights_follow_their_parent() {
    let mut file = animated("translation", "LINEAR", &[0.0, 1.0], &along_x(&[0.0, 8.0]));
    file.json["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 1}}]);
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
    file.json["nodes"] = json!([
        {"children": [1]},
        {"translation": [0, 1, 0], "mesh": 0, "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}},
    ]);
    let scene = file.at(0.25);
    let position = dvec3(2.0, 1.0, 0.0);
    assert_eq!(scene.instances[0].transform.translation, position);
    assert_eq!(scene.cameras[0].transform.translation, position);
    assert_eq!(scene.lights[0].kind, LightKind::Point { position });
}

#[test]
fn morph_weights_are_animated_for_one_node() {
    let corner = |mode, weights: &[f32]| {
        let mut file = geometry::morphed();
        let output = file.floats(weights.as_chunks::<1>().0);
        file.animate("", (2, "weights"), mode, &[0.0, 2.0], output);
        let scene = file.at(1.0);
        assert_eq!(scene.meshes[scene.instances[0].mesh].primitives[0].positions[1], [1.0; 3]);
        scene.meshes[scene.instances[2].mesh].primitives[0].positions[1]
    };
    assert_eq!(corner("LINEAR", &[0.0, 1.0, 0.5, 0.0]), [1.0, 0.5, 2.0]);
    assert_eq!(corner("STEP", &[0.0, 1.0, 0.5, 0.0]), [1.0, 0.0, 4.0]);
    // Each keyframe has both in-tangents, then both values, then both out-tangents.
    let cubic = [9.0, 9.0, 0.0, 1.0, 2.0, 0.0, 0.0, 1.0, 0.5, 0.0, 9.0, 9.0];
    assert_eq!(corner("CUBICSPLINE", &cubic), [1.0, 1.5, 1.0]);
}

#[test]
fn a_skin_follows_its_animated_joints() {
    let mut file = geometry::skinned();
    let output = file.floats(&along_x(&[4.0, 12.0]));
    file.animate("", (2, "translation"), "LINEAR", &[0.0, 1.0], output);
    let positions = file.at(0.5).meshes.remove(0).primitives.remove(0).positions;
    assert_eq!(positions, [[0.0, 0.0, 5.0], [8.0, 0.0, 5.0], [3.5, 2.0, 5.0]]);
}

#[test]
fn all_animations_play_but_for_alternatives_and_a_name_picks_one() {
    let mut file = animated("translation", "STEP", &[0.0, 1.0], &along_x(&[1.0, 2.0]));
    let other = file.floats(&along_x(&[10.0, 20.0]));
    let scale = file.floats(&[[3.0; 3]]);
    file.animate("Run", (0, "translation"), "STEP", &[0.0, 1.0], other);
    file.animate("", (0, "scale"), "STEP", &[0.0], scale);
    assert_eq!(file.point_at(1.0, DVec3::Y), [2.0, 3.0, 0.0]);
    let warnings = file.at(1.0).warnings;
    assert!(matches!(&warnings[..], [line] if line.ends_with(r#"chosen: animation 1 "Run""#)));

    let play = |name: &str, time| {
        let scene = file.load_with(|options| {
            options.animation = Some(name.into());
            options.time = time;
        });
        scene.map(|scene| scene.instances[0].transform.transform_point3(DVec3::Y).to_array())
    };
    assert_eq!(play("Run", Some(1.0)).unwrap(), [20.0, 1.0, 0.0]);
    assert_eq!(play("Run", None).unwrap(), [10.0, 1.0, 0.0]);
    assert_eq!(play("2", None).unwrap(), [0.0, 3.0, 0.0]);
    let missing = play("run", None).unwrap_err().to_string();
    assert!(missing.ends_with(r#"there is no animation "run"; choose from "Move", "Run", "2""#));
    assert_eq!(file.scene().animation_names(), ["Move", "Run", "2"]);
}

#[test]
fn a_time_that_changes_nothing_is_warned_of() {
    let file = animated("translation", "LINEAR", &[0.0, 1.5], &along_x(&[1.0, 2.0]));
    assert_eq!(file.scene().instances[0].transform.translation, DVec3::ZERO);
    assert_eq!(
        file.scene().warnings,
        [r#"animations are ignored unless a time is given: animation 0 "Move""#]
    );
    assert_eq!(file.at(1.5).warnings, [""; 0]);
    assert_eq!(
        file.at(24.0).warnings,
        ["the time is past the last keyframe, whose pose is held: 1.5 s"]
    );
    assert_eq!(
        Gltf::triangle().at(1.0).warnings,
        ["nothing is animated, so the time has no effect: 1 s"]
    );
    let pointer = file.with("/animations/0/channels/0/target", json!({"path": "pointer"}));
    assert!(pointer.at(1.0).warnings[0].starts_with("channels that animate no transform"));
}

#[test]
fn a_broken_animation_is_refused_only_when_it_is_played() {
    let line =
        |times: &[f32], values: &[f32]| animated("translation", "LINEAR", times, &along_x(values));
    let sound = line(&[0.0, 1.0], &[1.0, 2.0]);
    for (file, expected) in [
        (line(&[1.0, 0.0], &[1.0, 2.0]), "input: keyframe 1 is earlier than the one before it"),
        (line(&[0.0, f32::NAN], &[1.0, 2.0]), "input: the time of keyframe 1 is not finite"),
        (line(&[], &[]), "input: it has no keyframes"),
        (line(&[0.0, 1.0], &[1.0]), "output: it has 1 elements, not 2"),
        (line(&[0.0, 1.0], &[1.0, f32::INFINITY]), "its value at that time is not finite"),
        (sound.with("/animations/0/channels/0/sampler", json!(1)), "sampler 1 does not exist"),
        (sound.with("/animations/0/channels/0/target/node", json!(5)), "node 5 does not exist"),
        (sound.with("/animations/0/channels/0/target/node", json!(-1)), "-1 is not a whole number"),
        (sound.with("/animations/0/samplers/0/interpolation", json!("BOUNCE")), "`BOUNCE`"),
    ] {
        file.scene();
        let message = file.load_with(|options| options.time = Some(0.5)).unwrap_err().to_string();
        assert!(
            message.contains(r#"animation 0 "Move": "#) && message.contains(expected),
            "{message}"
        );
    }
    assert!(sound.load_with(|options| options.time = Some(f64::NAN)).is_err());
    let endless = sound
        .with("/accessors/2", json!({"componentType": F32, "count": 1u64 << 40, "type": "SCALAR"}));
    assert!(matches!(
        endless.load_with(|options| options.time = Some(0.5)),
        Err(Error::Limit { .. })
    ));
}

#[test]
fn a_pose_has_the_same_bits_on_every_platform() {
    assert_eq!(
        format!("{:032x}", everything().at(0.7).fingerprint()),
        "2bcf38559ff7e92d1823b4a35f843be9"
    );
}
