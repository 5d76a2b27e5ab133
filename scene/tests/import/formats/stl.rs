use scene::Scene;

use super::{assert_refused, names, primitive, read};
use crate::fixture::{TRIANGLE, with_file};

pub const TWO_SOLIDS: &str = "solid Lid\nfacet normal nan nan nan\nouter loop\n\
    vertex 0 0 0\nvertex 1.0E+00 0 0\nvertex 0 2 0\nendloop\nendfacet\nendsolid Lid\n\
    SOLID Pot\nFACET NORMAL 0 0 1\nOUTER LOOP\n\
    VERTEX 0 0 0\nVERTEX 1 0.75 0\nVERTEX 0 2 0\nENDLOOP\nENDFACET\nENDSOLID\n";

pub fn binary(header: &[u8], color: u16) -> Vec<u8> {
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    bytes.extend(1u32.to_le_bytes());
    bytes.extend(
        [0.0; 3].iter().chain(TRIANGLE.as_flattened()).flat_map(|it: &f32| it.to_le_bytes()),
    );
    bytes.extend(color.to_le_bytes());
    bytes
}

#[test]
fn each_solid_is_an_object_of_flat_facets() {
    assert_eq!(names(&read(TWO_SOLIDS)), ["Lid", "Pot"]);
    assert_eq!(names(&read(TWO_SOLIDS.split("SOLID").next().unwrap())), ["scan"]);
    let lid = primitive(TWO_SOLIDS);
    assert!(lid.positions == TRIANGLE && lid.normals.is_empty() && lid.colors.is_empty());
    for header in [&b""[..], b"solid Lid\n", b"COLOR=\xff\0\0\xff"] {
        assert_eq!(primitive(binary(header, 0)), lid);
    }
}

#[test]
fn facets_share_the_corners_that_coincide() {
    let both = primitive(TWO_SOLIDS.replace("Pot", "Lid"));
    assert_eq!(both.triangles, [[0, 1, 2], [0, 3, 2]]);
    assert_eq!(both.positions[3], [1.0, 0.75, 0.0]);
}

#[test]
fn both_kinds_of_facet_colour_are_read() {
    let magics = b"COLOR=\0\xff\0\xff";
    for (header, code, [r, g, b]) in [
        (&b""[..], 0x801f, [0.0, 0.0, 1.0]),
        (magics, 0x001f, [1.0, 0.0, 0.0]),
        (magics, 0x801f, [0.0, 1.0, 0.0]),
    ] {
        assert_eq!(primitive(binary(header, code)).colors, [[r, g, b, 1.0]; 3]);
    }
}

#[test]
fn a_cut_file_is_refused() {
    assert_refused(TWO_SOLIDS.replace("ENDSOLID", ""), "the STL is cut short: it has no endsolid");
    assert_refused(TWO_SOLIDS.replace("0 2 0", "0 2"), "line 6: it has under 3 numbers");
    assert_refused(&binary(b"solid", 0)[..130], "the STL is cut short: it has 0 of 1 facets");
    let cut = with_file("cut.STL", &binary(b"", 0)[..130], |path| Scene::load(path));
    assert!(cut.unwrap_err().to_string().ends_with("it has 0 of 1 facets"));
}
