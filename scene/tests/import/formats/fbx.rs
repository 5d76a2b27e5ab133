use super::{assert_refused, corners, names, read, world_positions};
use crate::fixture::assert_close;

const MESH: &str = r#"Geometry: 1, "Geometry::Shape", "Mesh" {
Vertices: *12 { a: 1,0,0,0,1,0,0,0,1,0.75,1,1 }
PolygonVertexIndex: *6 { a: 0,1,-3,2,1,-4 }
LayerElementUV: 0 {
MappingInformationType: "ByPolygonVertex"
ReferenceInformationType: "IndexToDirect"
UV: *4 { a: 0,0,1,0.25 }
UVIndex: *6 { a: 0,1,0,0,0,0 }
}
LayerElementColor: 0 {
MappingInformationType: "ByVertice"
ReferenceInformationType: "Direct"
Colors: *16 { a: 1,0,0,1,0,0.2,0,1,0,0,0,1,0,0,0,1 }
}
LayerElementMaterial: 0 {
MappingInformationType: "ByPolygon"
ReferenceInformationType: "IndexToDirect"
Materials: *2 { a: 0,1 }
}
}"#;

/// A file in metres, unless its settings differ. It has mesh 1, and each link is a child and its parent.
pub fn file(settings: &str, objects: &str, links: &[(u32, u32)]) -> String {
    let links = links.iter().map(|(child, parent)| format!("C: \"OO\",{child},{parent}\n"));
    let settings =
        if settings.is_empty() { property("UnitScaleFactor", "100") } else { settings.into() };
    format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\n\
         GlobalSettings: {{\nProperties70: {{\n{settings}}}\n}}\n\
         Objects: {{\n{MESH}\n{objects}}}\nConnections: {{\n{}}}\n",
        String::from_iter(links)
    )
}

pub fn node(id: u32, name: &str, properties: &str) -> String {
    format!("Model: {id}, \"Model::{name}\", \"Mesh\" {{\nProperties70: {{\n{properties}}}\n}}\n")
}

fn property(name: &str, values: &str) -> String {
    format!("P: \"{name}\", \"\", \"\", \"\",{values}\n")
}

fn properties(all: &[(&str, &str)]) -> String {
    all.iter().map(|(name, values)| property(name, values)).collect()
}

/// Where the mesh's first triangle lies, whose corners are the three unit vectors.
fn placed(settings: &[(&str, &str)], parent: &[(&str, &str)], own: &[(&str, &str)]) -> Vec<f64> {
    let nodes = node(2, "Stem", &properties(parent)) + &node(3, "Leaf", &properties(own));
    let scene = read(file(&properties(settings), &nodes, &[(2, 0), (3, 2), (1, 3)]));
    world_positions(&scene, 0)[..9].to_vec()
}

#[test]
fn instances_share_a_mesh_unless_their_materials_differ() {
    let materials =
        "Material: 8, \"Material::Tin\", \"\" {\n}\nMaterial: 9, \"Material::Cork\", \"\" {\n}\n";
    let hidden = node(4, "C", &property("Visibility", "0"));
    let objects = [&node(2, "A", ""), &node(3, "B", ""), &hidden, materials].concat();
    let links = [
        (2, 0),
        (3, 0),
        (4, 0),
        (1, 2),
        (1, 3),
        (1, 4),
        (8, 2),
        (9, 2),
        (8, 3),
        (9, 3),
        (9, 4),
        (8, 4),
    ];
    let scene = read(file("", &objects, &links));
    assert_eq!(names(&scene), ["A", "B", "C"]);
    assert_eq!(Vec::from_iter(scene.instances.iter().map(|it| it.mesh)), [0, 0, 1]);
    let parts = &scene.meshes[1].primitives;
    assert_eq!(
        Vec::from_iter(parts.iter().map(|it| &scene.materials[it.material].name)),
        ["Cork", "Tin"]
    );
    assert_eq!(corners(&parts[0], &parts[0].uvs[0]), [[0.0, 1.0], [1.0, 0.75], [0.0, 1.0]]);
    assert_close(&parts[0].colors[1], &[0.0, 0.0331, 0.0, 1.0]);
    assert_eq!(
        scene.warnings,
        [
            "hidden objects are shown: \"C\"",
            "materials keep only their names, with no textures: \"Cork\", \"Tin\"",
        ]
    );
}

#[test]
fn only_the_first_level_of_detail_is_read() {
    let group = "NodeAttribute: 7, \"NodeAttribute::\", \"LodGroup\" {\n}\n";
    let objects = [&node(2, "Tree", ""), &node(3, "Near", ""), &node(4, "Far", ""), group].concat();
    let scene = read(file("", &objects, &[(2, 0), (7, 2), (3, 2), (4, 2), (1, 3), (1, 4)]));
    assert_eq!(names(&scene), ["Near"]);
    assert_eq!(scene.warnings, ["only the first level of detail is read: \"Tree\""]);
}

#[test]
fn units_become_metres_and_y_is_up() {
    let z_up = [
        ("UpAxis", "2"),
        ("FrontAxis", "1"),
        ("FrontAxisSign", "-1"),
        ("CoordAxis", "0"),
        ("UnitScaleFactor", "1"),
    ];
    assert_close(&placed(&z_up, &[], &[]), &[0.01, 0.0, 0.0, 0.0, 0.0, -0.01, 0.0, 0.01, 0.0]);
}

#[test]
fn pivots_orders_and_geometric_transforms_apply() {
    let turn = ("Lcl Rotation", "90,0,90");
    let cases: [(&[_], [i8; 9]); 5] = [
        (&[turn], [0, 1, 0, 0, 0, 1, 1, 0, 0]),
        (&[turn, ("RotationOrder", "5")], [0, 0, 1, -1, 0, 0, 0, -1, 0]),
        (&[("PreRotation", "0,0,90"), ("PostRotation", "-90,0,0")], [0, 1, 0, 0, 0, 1, 1, 0, 0]),
        (&[("Lcl Rotation", "0,0,90"), ("RotationPivot", "1,0,0")], [1, 0, 0, 0, -1, 0, 1, -1, 1]),
        (
            &[("Lcl Scaling", "2,2,2"), ("GeometricTranslation", "0,0,1")],
            [2, 0, 2, 0, 2, 2, 0, 0, 4],
        ),
    ];
    for (own, expected) in cases {
        assert_close(&placed(&[], &[], own), &expected.map(f64::from));
    }
}

#[test]
fn a_parents_scale_is_inherited_in_each_of_the_three_ways() {
    let half = 0.5f64.sqrt();
    for (way, [x, y]) in [("1", [2.0, 1.0]), ("0", [2.0, 2.0]), ("2", [1.0, 1.0])] {
        let own = [("Lcl Rotation", "0,0,45"), ("Lcl Translation", "1,0,0"), ("InheritType", way)];
        let found = placed(&[], &[("Lcl Scaling", "2,1,1")], &own);
        assert_close(&found[..3], &[2.0 + x * half, y * half, 0.0]);
    }
}

#[test]
fn faults_are_refused() {
    let text = file("", &node(2, "Leaf", ""), &[(2, 0), (1, 2)]);
    assert_refused(text.replace("2,1,-4", "2,1,-9"), "has a bad index or other damage");
    assert_refused(
        b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c\0\0\x90",
        "the FBX is damaged or cut short: Truncated file",
    );
    assert_refused(file("", "", &[]), "it has no faces");
}
