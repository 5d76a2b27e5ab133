//! Generated tangents.

use scene::Primitive;

use crate::fixture::assert_close;

/// Two triangles that face +Z and share the edge x = 0.
fn wings(uv: impl Fn(f32, f32) -> [f32; 2]) -> Primitive {
    let positions = [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]];
    let mut primitive = Primitive::new(positions, [[0, 2, 1], [0, 1, 3]], 0);
    primitive.uvs[1] = positions.map(|[x, y, _]| uv(x, y)).into();
    primitive
}

#[test]
fn the_bitangent_points_up_the_image() {
    let tangents = |mut primitive: Primitive| {
        primitive.generate_tangents(1).unwrap();
        primitive.tangents
    };
    assert_eq!(tangents(wings(|x, y| [x, 1.0 - y])), [[1.0, 0.0, 0.0, 1.0]; 4]);
    assert_eq!(tangents(wings(|x, y| [x, y])), [[1.0, 0.0, 0.0, -1.0]; 4]);
    assert_eq!(tangents(wings(|x, y| [y, x])), [[0.0, 1.0, 0.0, 1.0]; 4]);
}

#[test]
fn a_mirror_seam_splits_its_vertices() {
    let mut primitive = wings(|x, y| [x.abs(), 1.0 - y]);
    primitive.colors = [0.0, 0.1, 0.2, 0.3].map(|grey| [grey; 4]).into();
    primitive.generate_tangents(1).unwrap();
    assert_eq!(primitive.triangles, [[0, 2, 1], [4, 5, 3]]);
    assert_eq!(primitive.positions[4..], primitive.positions[..2]);
    assert_eq!(primitive.colors[4..], primitive.colors[..2]);
    assert_eq!(primitive.uvs[1][4..], primitive.uvs[1][..2]);
    assert_eq!(
        primitive.tangents,
        [[[1.0, 0.0, 0.0, 1.0]; 3], [[-1.0, 0.0, 0.0, -1.0]; 3]].concat()
    );
}

#[test]
fn uvs_with_no_area_still_give_a_tangent_in_the_surface() {
    let mut primitive = wings(|_, _| [0.5; 2]);
    primitive.positions.iter_mut().for_each(|position| position.rotate_right(1));
    primitive.normals = vec![[1.0, 0.0, 0.0]; 4];
    primitive.generate_tangents(1).unwrap();
    assert_eq!(primitive.tangents.len(), 4);
    for [x, y, z, _] in primitive.tangents {
        assert_close(&[x, y * y + z * z], &[0.0, 1.0]);
    }
}

#[test]
fn a_huge_fan_among_degenerate_triangles() {
    const COUNT: u32 = 30_000;
    let rim = (0..=COUNT).map(|i| [1.0, i as f32, 0.0]);
    let triangles = (1..=COUNT).flat_map(|i| [[0, i, i + 1], [i, i, 0]]);
    let positions = Vec::from_iter([[0.0; 3]].into_iter().chain(rim));
    let mut fan = Primitive::new(positions, Vec::from_iter(triangles), 0);
    fan.uvs[0] = fan.positions.iter().map(|&[x, y, _]| [x, -y]).collect();
    fan.normals = vec![[0.0, 0.0, 1.0]; fan.positions.len()];
    fan.generate_tangents(0).unwrap();
    assert!(fan.tangents.len() >= COUNT as usize + 2);
    fan.tangents.iter().for_each(|tangent| assert_close(tangent, &[1.0, 0.0, 0.0, 1.0]));
}

#[test]
fn bad_primitives_are_errors() {
    let mut primitive = wings(|x, y| [x, y]);
    let missing = primitive.generate_tangents(0).unwrap_err();
    assert_eq!(missing.to_string(), "tangents need UV set 0, which is missing");
    primitive.triangles.push([0, 1, 4]);
    assert!(primitive.generate_tangents(1).is_err() && primitive.tangents.is_empty());
}
