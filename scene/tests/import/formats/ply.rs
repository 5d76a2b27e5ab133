use scene::glam::Vec3;

use super::{areas, assert_refused, corners, primitive, read};
use crate::fixture::assert_close;

pub const SQUARE: &str = "ply\nformat ascii 1.0\ncomment end_header comes later\nelement vertex 4\n\
    property float x\nproperty float y\nproperty double z\nproperty short quality\n\
    property uchar red\nproperty uchar green\nproperty uchar blue\n\
    element face 1\nproperty list uchar int vertex_indices\nend_header\n\
    0 0 0 -1 255 0 0\n1 0 0 -1 0 51 0\n1 0.75 0 -1 0 0 204\n0 1 0 -1 0 0 0\n4 0 1 2 3\n";

pub fn binary_square(is_big: bool, line_end: &str) -> Vec<u8> {
    let (header, body) = SQUARE.split_once("end_header\n").unwrap();
    let format = if is_big { "binary_big_endian" } else { "binary_little_endian" };
    let header = format!("{}end_header\n", header.replace("ascii", format));
    let mut bytes = header.replace('\n', line_end).into_bytes();
    let kinds = "ffdsbbb".repeat(4) + "biiii";
    for (kind, word) in kinds.chars().zip(body.split_whitespace()) {
        let value: f64 = word.parse().unwrap();
        let mut own = match kind {
            'f' => (value as f32).to_le_bytes().to_vec(),
            'd' => value.to_le_bytes().to_vec(),
            's' => (value as i16).to_le_bytes().to_vec(),
            'i' => (value as i32).to_le_bytes().to_vec(),
            _ => vec![value as u8],
        };
        if is_big {
            own.reverse();
        }
        bytes.extend(own);
    }
    bytes
}

/// Four points with further properties, and what follows them in the header and in the body.
fn file(properties: &str, values: &str, elements: &str, records: &str) -> String {
    let points = ["0 0 0", "1 0 0", "0 1 0", "1 1 0"].map(|it| format!("{it} {values}\n")).concat();
    format!(
        "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n\
         property float z\n{properties}\n{elements}\nend_header\n{points}{records}"
    )
}

#[test]
fn text_and_both_byte_orders_give_one_mesh() {
    let square = primitive(SQUARE);
    assert_eq!(square.positions[2], [1.0, 0.75, 0.0]);
    assert_eq!(square.normals, [[0.0, 0.0, 1.0]; 4]);
    assert_close(&square.colors[1], &[0.0, 0.0331, 0.0, 1.0]);
    assert_eq!(read(SQUARE).warnings, ["other elements and properties are ignored: \"quality\""]);
    for (is_big, line_end) in [(false, "\n"), (true, "\n"), (false, "\r\n"), (true, "\r")] {
        assert_eq!(primitive(binary_square(is_big, line_end)), square);
    }
}

#[test]
fn a_binary_body_may_start_with_the_byte_of_a_line_end() {
    for line_end in ["\n", "\r", "\r\n"] {
        let mut bytes = binary_square(false, line_end);
        let body = bytes.len() - (4 * 21 + 17);
        bytes[body] = b'\n';
        assert_eq!(primitive(bytes).positions[0][0].to_bits(), 10);
    }
}

#[test]
fn normals_and_uvs_are_read_of_vertices_and_uvs_and_colours_of_faces() {
    let properties =
        ["nx", "ny", "nz", "s", "t"].map(|it| format!("property float {it}\n")).concat();
    let faces = "element face 1\nproperty list uchar uint vertex_index";
    let plain = primitive(file(&properties, "2 0 0 .5 .25", faces, "3 0 1 2"));
    assert_eq!((plain.normals[1], plain.uvs[0][1]), ([1.0, 0.0, 0.0], [0.5, 0.75]));

    let faces = "element face 2\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\n\
        property float red\nproperty float green\nproperty float blue";
    let records = "3 0 1 2 6 0 0 1 0 0 1 1 0 0\n3 2 1 3 6 0 0 0 0 1 1 0 1 0";
    let seamed = primitive(file(&properties, "0 0 1 .5 .25", faces, records));
    assert_eq!(corners(&seamed, &seamed.uvs[0])[1..4], [[1.0, 1.0], [0.0, 0.0], [0.0, 1.0]]);
    assert_eq!(
        corners(&seamed, &seamed.colors)[2..4],
        [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]]
    );
}

#[test]
fn strips_face_one_way() {
    let strips = "element tristrips 1\nproperty list int int vertex_indices";
    let strips = primitive(file("", "", strips, "8 0 1 2 3 -1 0 1 3"));
    assert_eq!(areas(&strips), [Vec3::Z / 2.0; 3]);
}

#[test]
fn faults_and_sizes_past_the_limits_are_named() {
    for (old, new, ending) in [
        (
            "4 0 1 2 3",
            "4 0 1 2 4",
            "element \"face\": line 19: vertex 4 does not exist (there are 4)",
        ),
        ("4 0 1 2 3", "4 0 1 2", "line 19: it has fewer values than the header declares"),
        ("4 0 1 2 3", "3 0 1 2 3", "line 19: it has more values than the header declares"),
        ("face 1", "face 2", "element \"face\": the PLY is cut short of what its header declares"),
        ("face 1", "face 0", "it has 4 points and no faces; make a mesh of them first"),
        ("face 1", "face 300000000", "300000000 faces are more than the limit of 268435456"),
        ("float x", "half x", "line 5: \"property half x\" is not a sound line of a PLY header"),
        ("float x", "float w", "element \"vertex\": it lacks x, y or z"),
        ("short quality", "short x", "two properties of one name"),
    ] {
        assert_refused(SQUARE.replace(old, new), ending);
    }
    let whole = binary_square(false, "\n");
    assert_refused(&whole[..whole.len() - 1], "the PLY is cut short of what its header declares");
}
