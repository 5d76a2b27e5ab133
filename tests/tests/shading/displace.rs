//! Displacement: exact heights, no tears, and a sound GLB.

use std::collections::HashMap;
use std::f64::consts::SQRT_2;

use device_api::Device;
use device_cpu::CpuDevice;
use kiln::{DisplaceSettings, Displaced};
use libtest_mimic::Trial;
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{GlbEdits, ImportOptions, Instance, Material, Mesh, Primitive, Scene};
use serde_json::json;
use tests::validator;

use crate::shader;

pub fn trials() -> Vec<Trial> {
    let mut trials = crate::on_devices![
        a_plane_rises_by_its_height_in_world_units,
        a_hard_edged_cube_does_not_tear,
        what_cannot_be_displaced_is_refused,
    ];
    trials.push(validator::trial("passes_a_displaced_cube", passes_a_displaced_cube));
    trials
}

/// A face of the cube from −1 to 1, with its own normals and the whole UV square.
fn face(axis: usize, side: f64) -> Primitive {
    let [out, across, up] = [0, 1, 2].map(|i| DVec3::AXES[(axis + i) % 3]);
    let uvs = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
    let corner = |[u, v]: [f32; 2]| {
        (out + across * f64::from(2.0 * u - 1.0)) * side + up * f64::from(1.0 - 2.0 * v)
    };
    let positions = uvs.map(|uv| corner(uv).as_vec3().to_array());
    let mut face = Primitive::new(positions, [[0, 1, 2], [0, 2, 3]], 0);
    (face.normals, face.uvs[0]) = (vec![(out * side).as_vec3().to_array(); 4], uvs.into());
    face
}

fn cube() -> Vec<Primitive> {
    (0..6).map(|i| face(i / 2, [1.0, -1.0][i % 2])).collect()
}

fn scene_of(primitives: Vec<Primitive>, transform: DAffine3) -> Scene {
    let mut scene = Scene::default();
    (scene.materials, scene.meshes) = (vec![Material::default()], vec![Mesh::new("", primitives)]);
    scene.instances.push(Instance::new("Thing", 0, transform));
    scene
}

fn settings(scale: f32, midlevel: f32, subdivisions: u32) -> DisplaceSettings {
    let mut settings = DisplaceSettings::default();
    (settings.scale, settings.midlevel, settings.subdivisions) = (scale, midlevel, subdivisions);
    settings
}

fn by_u(device: &dyn Device, scene: &Scene, settings: DisplaceSettings) -> Vec<Displaced> {
    kiln::displace(device, scene, &[0], &shader("@uv.x"), &settings, &mut ()).unwrap()
}

fn widen(vector: [f32; 3]) -> DVec3 {
    vector.map(f64::from).into()
}

/// In the world the plane is 4 wide and lies at z = −3, facing −z, and the slope is 1.
fn a_plane_rises_by_its_height_in_world_units(device: &dyn Device) {
    let transform = DAffine3::from_scale(dvec3(2.0, 5.0, -3.0));
    let parts = by_u(device, &scene_of(vec![face(2, 1.0)], transform), settings(4.0, 0.25, 2));
    let Primitive { positions, normals, triangles, .. } = &parts[0].geometry;
    assert_eq!((positions.len(), triangles.len()), (25, 32));
    for (&position, &normal) in positions.iter().zip(normals) {
        let DVec3 { x, z, .. } = transform.transform_point3(widen(position));
        assert!((z + 3.0 + (x + 1.0)).abs() < 1e-5, "({x}, {z})");
        let normal = (transform.matrix3.inverse().transpose() * widen(normal)).normalize();
        assert!(normal.abs_diff_eq(dvec3(-1.0, 0.0, -1.0) / SQRT_2, 1e-5), "{normal}");
    }
}

/// Whether every edge, told by the bits of its ends, has one that runs the other way.
fn is_closed<'a>(primitives: impl IntoIterator<Item = &'a Primitive>) -> bool {
    let mut edges = HashMap::<_, i32>::new();
    for Primitive { positions, triangles, .. } in primitives {
        for triangle in triangles {
            let [a, b, c] = triangle.map(|i| positions[i as usize].map(f32::to_bits));
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *edges.entry((from.min(to), from.max(to))).or_default() += from.cmp(&to) as i32;
            }
        }
    }
    edges.values().all(|&balance| balance == 0)
}

/// The two sides of an edge have different normals and different heights, and one corner is off by
/// a rounding error.
fn a_hard_edged_cube_does_not_tear(device: &dyn Device) {
    let mut scene = scene_of(cube(), DAffine3::IDENTITY);
    scene.meshes[0].primitives[0].positions[0][0] += f32::EPSILON;
    assert!(!is_closed(&scene.meshes[0].primitives));
    for subdivisions in [0, 3] {
        let parts = by_u(device, &scene, settings(0.5, -1.0, subdivisions));
        assert!(is_closed(parts.iter().map(|part| &part.geometry)));
        for (part, old) in parts.iter().zip(cube()) {
            assert_eq!(part.geometry.triangles.len(), 2 << (2 * subdivisions));
            let out = widen(old.normals[0]);
            assert!(part.geometry.positions.iter().all(|&point| widen(point).dot(out) > 1.25));
            assert!(part.geometry.normals.iter().all(|&normal| widen(normal).dot(out) > 0.6));
        }
    }
}

fn what_cannot_be_displaced_is_refused(device: &dyn Device) {
    for (scale, instance, output, settings, words) in [
        (1.0, 0, "@uv", settings(1.0, 0.0, 0), "gives a vector"),
        (1.0, 1, "@uv.x", settings(1.0, 0.0, 0), "no instance 1"),
        (0.0, 0, "@uv.x", settings(1.0, 0.0, 0), "scale of zero"),
        (1.0, 0, "@uv.x", settings(1.0, 0.0, 40), "more than the limit"),
        (1.0, 0, "@uv.x", settings(f32::NAN, 0.0, 0), "finite"),
        (1.0, 0, "@uv.x", settings(1e30, 0.0, 0), "\"Thing\" beyond"),
    ] {
        let scene = scene_of(cube(), DAffine3::from_scale(DVec3::splat(scale)));
        let result =
            kiln::displace(device, &scene, &[instance], &shader(output), &settings, &mut ());
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

fn passes_a_displaced_cube() {
    let (faces, folder) = (cube(), tempfile::tempdir().unwrap());
    let all = |pick: fn(&Primitive) -> &[f32]| faces.iter().flat_map(pick).copied().collect();
    let floats: [Vec<f32>; 3] = [
        all(|face| face.positions.as_flattened()),
        all(|face| face.normals.as_flattened()),
        all(|face| face.uvs[0].as_flattened()),
    ];
    let indices: Vec<u32> =
        (0..36).map(|i| i / 6 * 4 + [0, 1, 2, 0, 2, 3][i as usize % 6]).collect();
    let bytes: Vec<u8> = bytemuck::cast_slice(&floats.concat()).into();
    let bytes = [&bytes, bytemuck::cast_slice(&indices)].concat();
    let view = |start, len, target| json!({ "buffer": 0, "byteOffset": start, "byteLength": len, "target": target });
    let json = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2 }, "indices": 3 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 24, "type": "VEC3", "min": [-1, -1, -1], "max": [1, 1, 1] },
            { "bufferView": 1, "componentType": 5126, "count": 24, "type": "VEC3" },
            { "bufferView": 2, "componentType": 5126, "count": 24, "type": "VEC2" },
            { "bufferView": 3, "componentType": 5125, "count": 36, "type": "SCALAR" },
        ],
        "bufferViews": [view(0, 288, 34962), view(288, 288, 34962), view(576, 192, 34962), view(768, 144, 34963)],
        "buffers": [{ "uri": "cube.bin", "byteLength": bytes.len() }],
    });
    let path = folder.path().join("cube.gltf");
    std::fs::write(path.with_extension("bin"), bytes).unwrap();
    std::fs::write(&path, json.to_string()).unwrap();

    let scene = Scene::load(&path).unwrap();
    let mut edits = GlbEdits::new(&scene);
    for part in by_u(&CpuDevice::new(Some(1)).unwrap(), &scene, settings(0.5, 0.0, 2)) {
        part.replace_in(&mut edits);
    }
    let glb = edits.apply(&path, &ImportOptions::default()).unwrap();
    assert_eq!(validator::complaints(&glb), [""; 0]);
    std::fs::write(&path, glb).unwrap();
    let back = Scene::load(&path).unwrap().meshes.remove(0).primitives.remove(0);
    assert!(is_closed([&back]) && back.triangles.len() == 12 * 16);
    let corners = back.uvs[0].iter().filter(|uv| uv.iter().all(|x| x.fract() == 0.0));
    assert_eq!((back.uvs[0].len(), corners.count()), (6 * 25, 24));
}
