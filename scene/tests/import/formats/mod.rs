//! OBJ, PLY, STL and FBX, and what holds for all four.

mod fbx;
mod obj;
mod ply;
mod stl;

use scene::glam::{DVec3, Vec3};
use scene::{GlbEdits, ImportOptions, Primitive, Scene};

use crate::fixture::with_file;

/// The file's name has no ending, so its content must tell its format.
#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Scene {
    with_file("scan", bytes.as_ref(), |path| Scene::load(path)).unwrap()
}

#[track_caller]
fn primitive(bytes: impl AsRef<[u8]>) -> Primitive {
    read(bytes).meshes.remove(0).primitives.remove(0)
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, ending: &str) {
    let loaded = with_file("scan", bytes.as_ref(), |path| Scene::load(path));
    let message = loaded.map(drop).unwrap_err().to_string();
    assert!(message.ends_with(ending), "{message}");
}

/// An attribute at each corner of each triangle.
fn corners<T: Copy>(primitive: &Primitive, values: &[T]) -> Vec<T> {
    primitive.triangles.as_flattened().iter().map(|&vertex| values[vertex as usize]).collect()
}

/// Each triangle's normal, as long as its area.
fn areas(primitive: &Primitive) -> Vec<Vec3> {
    let points = corners(primitive, &primitive.positions);
    let triangles = points.as_chunks::<3>().0.iter().map(|triangle| triangle.map(Vec3::from));
    triangles.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).collect()
}

fn names(scene: &Scene) -> Vec<&str> {
    scene.instances.iter().map(|instance| instance.name.as_str()).collect()
}

fn world_positions(scene: &Scene, instance: usize) -> Vec<f64> {
    let instance = &scene.instances[instance];
    let primitive = &scene.meshes[instance.mesh].primitives[0];
    let place =
        |point: [f32; 3]| instance.transform.transform_point3(DVec3::from(point.map(f64::from)));
    corners(primitive, &primitive.positions)
        .into_iter()
        .flat_map(|it| place(it).to_array())
        .collect()
}

fn texts() -> [String; 4] {
    [
        obj::SQUARE.into(),
        ply::SQUARE.into(),
        stl::TWO_SOLIDS.into(),
        fbx::file("", &fbx::node(2, "Leaf", ""), &[(2, 0), (1, 2)]),
    ]
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    for text in texts() {
        let clean = read(&text);
        let marked = format!("\u{feff}{text}");
        let forms: [Vec<u8>; 7] = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', " \t\n\n  ").into(),
            text.trim_end().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into(),
        ];
        for (index, form) in forms.iter().enumerate() {
            let scene = read(form);
            assert_eq!(scene.fingerprint(), clean.fingerprint(), "form {index} of {text}");
            assert_eq!(scene.warnings, clean.warnings);
        }
    }
}

#[test]
fn a_file_is_written_back_as_a_glb_of_the_same_scene_unless_it_has_changed() {
    for text in texts() {
        with_file("scan", text.as_bytes(), |path| {
            let scene = Scene::load(path).unwrap();
            let write = || GlbEdits::new(&scene).apply(path, &ImportOptions::default());
            assert_eq!(read(write().unwrap()).fingerprint(), scene.fingerprint());

            // That moves a vertex within the bounds, which leaves the JSON as it was.
            std::fs::write(path, text.replace("0.75", "0.76")).unwrap();
            assert!(write().unwrap_err().to_string().ends_with("it has changed since"), "{text}");
        });
    }
}

#[test]
fn no_cut_and_no_changed_byte_causes_a_panic() {
    let binaries = [ply::binary_square(false, "\n"), stl::binary(b"", 0)];
    for file in texts().map(String::into_bytes).into_iter().chain(binaries) {
        let mut refused = 0;
        for at in 0..file.len() {
            let changed = b"9- \xff".map(|byte| [&file[..at], &[byte], &file[at + 1..]].concat());
            for bytes in changed.iter().map(Vec::as_slice).chain([&file[..at]]) {
                match with_file("scan", bytes, |path| Scene::load(path)) {
                    Ok(scene) => scene.validate().unwrap(),
                    Err(_) => refused += 1,
                }
            }
        }
        assert!(refused > file.len() / 2);
    }
}
