//! Bakes as PNG and GLB files hold them.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use device_api::Device;
use device_cpu::CpuDevice;
use kiln::BakePass::*;
use kiln::{BakeSettings, BakeTarget, Display, Green, ImageFile, RenderPass, RenderSettings};
use libtest_mimic::Trial;
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Camera, Primitive, Projection, Scene, Wrap};
use serde_json::{Value, json};
use tempfile::TempDir;
use tests::validator;

use crate::models::*;

pub const CASES: crate::Cases = crate::cases![
    a_flat_surface_is_128_128_255,
    a_normal_map_on_mirrored_islands_renders_as_the_high_mesh,
    green_points_up_or_down_the_picture,
    an_occlusion_map_is_white_between_its_islands,
    a_map_repeats_only_if_the_uvs_leave_it,
    vertex_colours_keep_their_alpha,
];

pub fn validator_trial() -> Trial {
    validator::trial("passes_baked_maps_and_vertex_colours", || {
        let device = CpuDevice::new(None).unwrap();
        for low in [mirrored(), changed(mirrored(), |low| low.normals.clear()), with_tangents()] {
            let file = File::new(&scene_of([("Low", low, GREY), ("High", dome(), GREY)]));
            let mut job = job(&["Low"], &[Normal, AmbientOcclusion], [8, 8], 4);
            job.high_to_low = from(&["High"], 0.5);
            assert_eq!(validator::complaints(&file.baked(&device, &job)), [""; 0]);
            job.passes = kiln::BakePass::PBR.into();
            assert_eq!(validator::complaints(&file.baked(&device, &job)), [""; 0]);
            job.passes = vec![AmbientOcclusion];
            job.target = BakeTarget::Vertices;
            assert_eq!(validator::complaints(&file.baked(&device, &job)), [""; 0]);
        }
    })
}

/// The geometry of a scene of one primitive a mesh, saved as glTF.
struct File {
    folder: TempDir,
}

impl File {
    fn new(scene: &Scene) -> Self {
        let mut bytes = Vec::new();
        let mut accessors = Vec::new();
        let mut views = Vec::new();
        let mut store = |data: &[u8], component: u32, kind: &str, count: usize| {
            views.push(json!({"buffer": 0, "byteOffset": bytes.len(), "byteLength": data.len()}));
            bytes.extend_from_slice(data);
            let view = accessors.len();
            accessors.push(
                json!({"bufferView": view, "componentType": component, "type": kind, "count": count}),
            );
            view
        };
        let mut meshes = Vec::new();
        for part in scene.meshes.iter().map(|mesh| &mesh.primitives[0]) {
            let mut attributes = json!({});
            for (name, kind, values) in [
                ("POSITION", "VEC3", part.positions.as_flattened()),
                ("NORMAL", "VEC3", part.normals.as_flattened()),
                ("TANGENT", "VEC4", part.tangents.as_flattened()),
                ("TEXCOORD_0", "VEC2", part.uvs[0].as_flattened()),
                ("COLOR_0", "VEC4", part.colors.as_flattened()),
            ] {
                if !values.is_empty() {
                    let data = bytemuck::cast_slice(values);
                    attributes[name] = store(data, 5126, kind, part.positions.len()).into();
                }
            }
            let corners = part.triangles.as_flattened();
            let indices = store(bytemuck::cast_slice(corners), 5125, "SCALAR", corners.len());
            meshes.push(json!({"primitives": [{"attributes": attributes, "indices": indices}]}));
        }
        for (json, mesh) in meshes.iter().zip(&scene.meshes) {
            let index = json["primitives"][0]["attributes"]["POSITION"].as_u64().unwrap() as usize;
            for (end, pick) in [("min", f32::min as fn(_, _) -> _), ("max", f32::max)] {
                let along =
                    |axis: usize| mesh.primitives[0].positions.iter().map(move |at| at[axis]);
                accessors[index][end] = (0..3).map(|axis| along(axis).reduce(pick)).collect();
            }
        }
        let node = |it: &scene::Instance| {
            let matrix = scene::glam::DMat4::from(it.transform).to_cols_array();
            json!({"name": it.name, "mesh": it.mesh, "matrix": matrix})
        };
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": Vec::from_iter(0..scene.instances.len())}],
            "nodes": scene.instances.iter().map(node).collect::<Value>(),
            "meshes": meshes,
            "accessors": accessors,
            "bufferViews": views,
            "buffers": [{"uri": "scene.bin", "byteLength": bytes.len()}],
        });
        let file = Self { folder: tempfile::tempdir().unwrap() };
        fs::write(file.path("scene.gltf"), json.to_string()).unwrap();
        fs::write(file.path("scene.bin"), bytes).unwrap();
        file
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn baked(&self, device: &dyn Device, job: &BakeSettings) -> Vec<u8> {
        let mut scene = Scene::load(self.path("scene.gltf")).unwrap();
        let baked = bake(device, &scene, job);
        let mut edits = baked.edits(&mut scene, job, &Display::default()).unwrap();
        edits.leave_out(&baked.replaced);
        edits.apply(self.path("scene.gltf"), &Default::default()).unwrap()
    }

    fn baked_scene(&self, device: &dyn Device, job: &BakeSettings) -> Scene {
        fs::write(self.path("baked.glb"), self.baked(device, job)).unwrap();
        Scene::load(self.path("baked.glb")).unwrap()
    }
}

/// The pixels of an 8-bit RGBA PNG that starts these bytes.
fn codes(png: &[u8]) -> Vec<[u8; 4]> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

fn a_flat_surface_is_128_128_255(device: &dyn Device) {
    let folder = tempfile::tempdir().unwrap();
    let file = ImageFile::new(folder.path().join("normal.png")).unwrap();
    let fine = sheet([7, 5], |u, v| [dvec3(3.0 * u - 1.0, 0.0, 3.0 * v - 1.0), DVec3::ZERO]);
    let mut scene =
        scene_of([("Low", floor(), GREY), ("High", fine, GREY), ("Ball", sphere(1.0), GREY)]);
    let place = DAffine3::from_translation(dvec3(3.0, -7.0, 5.0)) * tilt();
    scene.instances.iter_mut().for_each(|instance| instance.transform = place);
    for (object, high_to_low) in [("Low", None), ("Low", from(&["High"], 0.1)), ("Ball", None)] {
        for green in [Green::Up, Green::Down] {
            let mut job = job(&[object], &[Normal], [16, 16], 16);
            job.high_to_low = high_to_low.clone();
            job.green = green;
            file.write(&bake(device, &scene, &job).pictures[0], &Display::default()).unwrap();
            assert_eq!(codes(&fs::read(file.path()).unwrap()), [[128, 128, 255, 255]; 256]);
        }
    }
}

/// The floor with bent normals, in two islands of which the second is mirrored.
fn mirrored() -> Primitive {
    let half = |left: f64| {
        sheet([2, 2], |u, v| {
            let x = left + u / 2.0;
            [dvec3(x, 0.0, v), dvec3(0.4 * (x - 0.5), 1.0, 0.2 * (v - 0.5))]
        })
    };
    joined([
        island(half(0.0), [0.05, 0.1], [0.45, 0.9]),
        island(half(0.5), [0.95, 0.1], [0.55, 0.9]),
    ])
}

/// With tangents that are far from MikkTSpace's.
fn with_tangents() -> Primitive {
    changed(mirrored(), |low| {
        let tangent = |(vertex, &normal): (usize, &[f32; 3])| {
            let normal = scene::glam::Vec3::from(normal);
            let along = normal.cross([1.0, 0.0, 2.0].into()).normalize();
            along.extend(if vertex < 9 { 1.0 } else { -1.0 }).to_array()
        };
        low.tangents = low.normals.iter().enumerate().map(tangent).collect();
    })
}

/// It lies in the floor, so that both meshes show a point in one place, and has no symmetry.
fn dome() -> Primitive {
    sheet([24, 24], |u, v| {
        let x = 1.2 * u - 0.1;
        let z = 1.2 * v - 0.1;
        [dvec3(x, 0.0, z), dvec3(0.6 * (3.0 * z + x).sin(), 1.0, 0.6 * (4.0 * x).cos())]
    })
}

fn a_normal_map_on_mirrored_islands_renders_as_the_high_mesh(device: &dyn Device) {
    let lows = [mirrored(), changed(mirrored(), |low| low.normals.clear()), with_tangents()];
    let places = [tilt(), DAffine3::from_scale(dvec3(-1.0, 2.0, 1.0))];
    for (low, place) in lows.iter().flat_map(|low| places.map(|place| (low, place))) {
        let mut scene = scene_of([("Low", low.clone(), GREY), ("High", dome(), GREY)]);
        scene.instances.iter_mut().for_each(|instance| instance.transform = place);
        let mut job = job(&["Low"], &[Normal], [96, 64], 4);
        job.high_to_low = from(&["High"], 0.1);
        job.margin = 2;
        let baked = File::new(&scene).baked_scene(device, &job);

        let [low, high] = [0, 1].map(|shown| {
            let mut scene =
                changed(baked.clone(), |it| it.instances = vec![it.instances[shown].clone()]);
            let back = place.transform_vector3(DVec3::Y).normalize();
            let (right, up) = back.any_orthonormal_pair();
            let eye = place.transform_point3(dvec3(0.5, 1.0, 0.5));
            let view = DAffine3::from_cols(right, up, back, eye);
            scene.cameras =
                vec![Camera::new("", view, Projection::Orthographic { half_height: 0.34 })];
            let mut settings = RenderSettings::default();
            settings.size = [16, 16];
            settings.passes = vec![RenderPass::Normal];
            settings.tracing.samples = 1;
            kiln::render(device, &scene, &settings, &mut ()).unwrap().pictures.remove(0)
        });
        for (&low, &high) in low.pixels().iter().zip(high.pixels()) {
            let degrees = rgb(low).angle_between(rgb(high)).to_degrees();
            assert!(degrees < 1.0, "{low:?} is {degrees}° from {high:?}");
        }
    }
}

fn green_points_up_or_down_the_picture(device: &dyn Device) {
    // The floor's picture has −Z at its top.
    let high = sheet([1, 1], |u, v| [dvec3(u, 0.0, v), dvec3(0.0, 0.8, -0.6)]);
    let scene = scene_of([("Low", floor(), GREY), ("High", high, GREY)]);
    for (green, wanted) in [(Green::Up, 0.8), (Green::Down, 0.2)] {
        let mut job = job(&["Low"], &[Normal], [2, 2], 4);
        job.high_to_low = from(&["High"], 0.1);
        job.green = green;
        assert_texels(&bake(device, &scene, &job).pictures[0], 1e-6, |_, _| {
            dvec3(0.5, wanted, 0.9)
        });
    }
}

fn an_occlusion_map_is_white_between_its_islands(device: &dyn Device) {
    let room = island(inside_out(cube()), [0.0, 0.0], [0.5, 1.0]);
    let file = File::new(&scene_of([("Room", room, GREY)]));
    let glb = file.baked(device, &job(&[], &[AmbientOcclusion], [2, 1], 4));
    let png = glb.windows(4).position(|start| start == b"\x89PNG").unwrap();
    assert_eq!(codes(&glb[png..]), [[0, 0, 0, 255], [255; 4]]);
    assert!(glb.windows(16).any(|word| word == b"occlusionTexture"));
}

fn a_map_repeats_only_if_the_uvs_leave_it(device: &dyn Device) {
    let aside = joined([floor(), island(strip([1.0, 2.0], 0.0), [2.0, 0.0], [1.0, 1.0])]);
    for (shape, wrap) in [(floor(), Wrap::Clamp), (aside, Wrap::Repeat)] {
        let file = File::new(&scene_of([("Floor", shape, GREY)]));
        let baked = file.baked_scene(device, &job(&[], &[Normal], [2, 2], 1));
        let material = &baked.materials[baked.meshes[0].primitives[0].material];
        assert_eq!(material.normal_texture.unwrap().wrap, [wrap; 2]);
    }
}

fn vertex_colours_keep_their_alpha(device: &dyn Device) {
    let inside = changed(strip([0.0, 0.5], 0.0), |it| it.colors = vec![[1.0, 0.5, 1.0, 0.25]; 4]);
    let outside = strip([2.0, 3.0], 2.0);
    let scene = scene_of([("In", inside, GREY), ("Box", cube(), GREY), ("Out", outside, GREY)]);
    let mut job = job(&["Out", "In"], &[AmbientOcclusion], [1, 1], 16);
    job.target = BakeTarget::Vertices;
    let baked = File::new(&scene).baked_scene(device, &job);
    let colors = |object: usize| &baked.meshes[baked.instances[object].mesh].primitives[0].colors;
    assert_eq!(colors(0), &[[0.0, 0.0, 0.0, 0.25]; 4]);
    assert!(colors(1).is_empty());
    assert_eq!(colors(2), &[[1.0; 4]; 4]);
}
