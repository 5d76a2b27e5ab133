use std::fmt::Write;

use scene::glam::Vec3;

use super::{areas, assert_refused, corners, names, primitive, read, world_positions};
use crate::fixture::assert_close;

pub const SQUARE: &str = "# A square\nv 0 0 0\nv 1 0 0\nv 1 0.75 0\nv 0 1 0\nvt 0 0\nvt 1 0.25\nvn 0 3 4\nf 1/1/1 2/2/1 3/2/1 4/1/1\n";
const POINTS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn normals_are_kept_and_v_is_turned_down() {
    let square = primitive(SQUARE);
    assert_eq!(square.triangles, [[0, 1, 2], [0, 2, 3]]);
    assert_eq!(square.normals, [[0.0, 0.6, 0.8]; 4]);
    assert_eq!(square.uvs[0], [[0.0, 1.0], [1.0, 0.75], [1.0, 0.75], [0.0, 1.0]]);
    let material = &read(SQUARE).materials[0];
    assert!(material.metallic == 0.0 && material.double_sided);
}

#[test]
fn a_face_may_count_backwards_go_on_past_its_line_and_have_a_comment() {
    let face = "# C:\\models\\\nf -4/-2/-1 -3/-1/-1 \\\n -2/-1/-1 -1/-2/-1 # lid\nv 9 9 9\n";
    assert_eq!(primitive(SQUARE.split("f ").next().unwrap().to_owned() + face), primitive(SQUARE));
}

#[test]
fn a_vertex_is_split_only_where_its_values_differ() {
    let text = format!("{POINTS}v 1 1 0\nvt 0 0\nvt 0 0\nvt 1 1\nf 1/1 2/1 3/1\nf 3/2 2/3 4/1\n");
    let seamed = primitive(text);
    assert_eq!(seamed.positions.len(), 5);
    assert_eq!(corners(&seamed, &seamed.uvs[0])[3..5], [[0.0, 1.0], [1.0, 0.0]]);
}

#[test]
fn concave_faces_keep_their_area_and_their_side_from_any_first_corner() {
    let dart: &[[i32; 2]] = &[[0, 0], [2, 1], [4, 0], [2, 3]];
    let comb = &[[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]];
    for (outline, area) in [(dart, 4.0), (comb, 7.0)] {
        let count = outline.len();
        for (first, side) in (0..count).flat_map(|first| [(first, 1), (first, -1)]) {
            let mut text =
                String::from_iter(outline.iter().map(|[y, z]| format!("v 5 {y} {}\n", z * side)));
            text += "f";
            (0..count)
                .for_each(|corner| write!(text, " {}", (first + corner) % count + 1).unwrap());
            let signed =
                Vec::from_iter(areas(&primitive(text)).iter().map(|it| it.x * side as f32));
            assert!(signed.iter().all(|&it| it > 0.0), "{signed:?}");
            assert_eq!(signed.iter().sum::<f32>(), area);
        }
    }
}

#[test]
fn missing_normals_are_smooth_but_for_creases_and_smoothing_groups() {
    // A roof whose ridge is the z axis. The normals are those at the origin, of its two sides.
    let ridge = |drop: f32, [left, right]: [&str; 2]| {
        let roof = primitive(format!(
            "v 0 0 0\nv 0 0 1\nv -1 -{drop} 0\nv 1 -{drop} 0\n{left}\nf 1 3 2\n{right}\nf 1 2 4\n"
        ));
        let normals = match roof.normals.is_empty() {
            true => areas(&roof).iter().flat_map(|it| [it.normalize().to_array(); 3]).collect(),
            false => corners(&roof, &roof.normals),
        };
        [normals[0], normals[3]]
    };
    for (drop, groups, is_smooth) in [
        (0.3, ["", ""], true),
        (1.0, ["", ""], false),
        (0.3, ["s off", ""], false),
        (1.0, ["s 1", "usemtl b\nusemtl"], true),
        (0.3, ["s 1", "s 2"], false),
    ] {
        let lean = if is_smooth { 0.0 } else { drop };
        let expected = [-lean, lean].map(|x| Vec3::new(x, 1.0, 0.0).normalize().to_array());
        assert_close(ridge(drop, groups).as_flattened(), expected.as_flattened());
    }
}

#[test]
fn colours_are_srgb_in_each_of_their_forms() {
    let expected = [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0331, 0.0, 1.0], [0.0, 0.0, 0.6038, 1.0]];
    for vertices in [
        "v 0 0 0 1 0 0\nv 1 0 0 0 .2 0\nv 0 1 0 0 0 .8\n".into(),
        "v 0 0 0 255 0 0\nv 1 0 0 0 51 0\nv 0 1 0 0 0 204\n".into(),
        format!("v 7 7 7\n{POINTS}#MRGB ffff000000003300\n#MRGB ff0000cc\n"),
    ] {
        let scene = read(vertices + "f -3 -2 -1\n");
        assert_close(scene.meshes[0].primitives[0].colors.as_flattened(), expected.as_flattened());
        assert_eq!(scene.materials[0].base_color, [1.0; 4]);
    }
}

#[test]
fn objects_are_named_by_o_or_else_by_g_or_else_by_the_file() {
    let face = "f 1 2 3\n";
    assert_eq!(names(&read(format!("{POINTS}{face}"))), ["scan"]);
    let groups = format!("g default\n{POINTS}g Lid low\n{face}g Pot\n{face}g Lid low\n{face}");
    assert_eq!(names(&read(&groups)), ["Lid low", "Pot"]);

    let scene =
        read(format!("mtllib a.mtl\no Jar\nusemtl Tin\n{groups}usemtl Cork\n{face}l 1 2\n"));
    assert_eq!(names(&scene), ["Jar"]);
    let parts = scene.meshes[0].primitives.iter();
    let parts = parts.map(|it| (scene.materials[it.material].name.as_str(), it.triangles.len()));
    assert_eq!(Vec::from_iter(parts), [("Tin", 3), ("Cork", 1)]);
    assert_eq!(
        scene.warnings,
        [
            "materials keep only their names, and their files are not read: \"a.mtl\"",
            "points and lines are skipped: \"l\"",
        ]
    );
}

#[test]
fn a_survey_far_from_the_origin_keeps_its_millimetres() {
    let points = [
        500_000.001,
        5_400_000.002,
        80.0,
        500_001.003,
        5_400_000.0,
        80.0,
        500_000.0,
        5_400_001.0,
        80.5,
    ];
    let lines = points.chunks(3).map(|it| format!("v {} {} {}\n", it[0], it[1], it[2]));
    assert_close(&world_positions(&read(String::from_iter(lines) + "f 1 2 3"), 0), &points);
}

#[test]
fn a_file_of_many_pieces_reads_as_one_on_any_count_of_threads() {
    const RUNGS: usize = 40_000;
    let mut text = String::from("v 0 0 0\nv 0 1 0\n");
    for x in 1..=RUNGS {
        write!(text, "v {x} 0 0\r\nv {x} 1 0\r\ng {}\r\nf -4 -2 \\\r\n-1 -3\r\n", x / 30_000)
            .unwrap();
    }
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| read(&text))
    };
    let scene = on(1);
    assert_eq!(scene.meshes, on(5).meshes);
    let parts = Vec::from_iter(scene.meshes.iter().flat_map(|mesh| &mesh.primitives));
    assert_eq!(Vec::from_iter(parts.iter().map(|it| it.positions.len())), [60_000, 20_004]);
    assert_eq!(Vec::from_iter(parts.into_iter().flat_map(areas)), vec![Vec3::Z / 2.0; 2 * RUNGS]);
    assert_refused(text + "v 1 2\n", "line 200003: it has 2 of 3 numbers");
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (rest, ending) in [
        ("f 1 2 4", "line 4: vertex 4 does not exist (there are 3, counted from 1)"),
        ("f 0 1 2", "line 4: vertex 0 does not exist (there are 3, counted from 1)"),
        ("\r\rf -4 1 2", "line 6: vertex -4 does not exist (there are 3, counted from 1)"),
        ("vt 0 0\nf 1/2 2/1 3/1", "line 5: UV 2 does not exist (there are 1, counted from 1)"),
        ("v 0,5 0 0", "\"0,5\" is not a number; export with decimal points and no commas"),
        ("v0 0 0", "line 4: \"v0\" is not a statement of OBJ"),
        ("v 0 inf 0\nf 1 2 4", "which is not finite or is past 1e12"),
        ("#MRGB ff00", "line 4: #MRGB needs eight hexadecimal digits for each vertex"),
        ("", "it has 3 points and no faces; make a mesh of them first"),
        (
            &format!("f{}", " 1 2".repeat(40_000)),
            "80000 corners of one face are more than the limit of 65536",
        ),
    ] {
        assert_refused(format!("{POINTS}{rest}"), ending);
    }
}
