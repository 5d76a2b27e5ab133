//! Scenes built by hand: validation, bounds, framing and look-up.

use proptest::prelude::*;
use scene::glam::{DAffine3, DVec3, Vec3, dvec3};
use scene::{
    Bounds, Camera, Environment, EnvironmentMap, Image, Instance, Light, LightKind, Material, Mesh,
    Pixels, Primitive, Projection, Scene, Texture,
};

use crate::fixture::TRIANGLE;
use crate::mutations::seeded;

fn one_triangle() -> Scene {
    let mut scene = Scene::default();
    scene.materials.push(Material::diffuse([0.5; 3]));
    scene.meshes.push(Mesh::new("Sail", [Primitive::new(TRIANGLE, [[0, 1, 2]], 0)]));
    scene.instances.push(Instance::new("Boat", 0, DAffine3::IDENTITY));
    scene
}

#[test]
fn validation_names_each_fault() {
    one_triangle().validate().unwrap();
    let check = |spoil: fn(&mut Scene), expected: &str| {
        let mut scene = one_triangle();
        spoil(&mut scene);
        let message = scene.validate().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    };
    fn part(scene: &mut Scene) -> &mut Primitive {
        &mut scene.meshes[0].primitives[0]
    }
    check(|s| part(s).triangles[0][1] = 3, "mesh 0 \"Sail\": primitive 0: triangle 0 has index 3");
    check(|s| part(s).material = 1, "material 1 does not exist");
    check(|s| part(s).uvs[1] = vec![[0.0; 2]], "there are 1 second UVs for 3 vertices");
    check(|s| part(s).normals = vec![[f32::NAN; 3]; 3], "the normal of vertex 0 is not finite");
    check(|s| part(s).positions[2][0] = 1e30, "the position of vertex 2 is beyond 1e12");
    check(|s| s.instances[0].mesh = 1, "instance 0 \"Boat\": mesh 1 does not exist");
    check(|s| s.instances[0].transform.y_axis.y = 1e12, "it reaches beyond 1e12");
    check(|s| s.materials[0].roughness = f32::NAN, "material 0: roughness is NaN");
    check(|s| s.materials[0].specular_texture = Some(Texture::new(0)), "image 0 does not exist");
    check(|s| s.images.push(Image::new(2, 1, Pixels::Rgba8(vec![]))), "0 texels for a size of 2×1");
    check(
        |s| s.lights.push(Light::new(LightKind::Directional { direction: DVec3::ZERO }, [1.0; 3])),
        "light 0: the direction is not a unit vector",
    );
    check(
        |s| {
            s.cameras.push(Camera::new(
                "",
                DAffine3::IDENTITY,
                Projection::Perspective { yfov_radians: 45.0 },
            ))
        },
        "camera 0: the field of view is 45",
    );
    check(
        |s| s.environment = Environment::Map(EnvironmentMap::new(1, 1, [[-1.0; 3]])),
        "environment: a texel is -1",
    );
}

#[test]
fn instances_are_found_by_node_then_by_mesh() {
    let mut scene = one_triangle();
    scene.instances.extend(["Raft", "Boat"].map(|name| Instance::new(name, 0, DAffine3::IDENTITY)));
    assert_eq!(scene.find_instances("Boat").unwrap(), [0, 2]);
    assert_eq!(scene.find_instances("Sail").unwrap(), [0, 1, 2]);
    let missing = scene.find_instances("boat").unwrap_err().to_string();
    assert_eq!(missing, r#"there is no object "boat"; choose from "Boat", "Raft""#);
}

#[test]
fn framing_shows_the_whole_box_and_little_else() {
    let bounds = Bounds { min: dvec3(1.0, 2.0, -9.0), max: dvec3(5.0, 3.0, 4.0) };
    for aspect in [0.25, 1.0, 16.0] {
        let camera = Camera::framing(bounds, aspect);
        let Projection::Perspective { yfov_radians } = camera.projection else { panic!() };
        let near = camera.transform.inverse().transform_point3(bounds.max);
        let filled = near.y.max(near.x / aspect) / -near.z / libm::tan(yfov_radians / 2.0);
        assert!((0.85..1.0).contains(&filled), "{filled}");
        assert_eq!(camera.transform.translation.truncate(), [3.0, 2.5].into());
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn bounds_equal_brute_force(
        positions in prop::array::uniform7(prop::array::uniform3(-9f32..9.0)),
        transforms in prop::collection::vec(prop::array::uniform12(-2f64..2.0), 1..40),
    ) {
        let mut scene = one_triangle();
        scene.meshes[0].primitives = vec![Primitive::new(positions, [[0, 1, 2], [3, 4, 5]], 0)];
        scene.instances = transforms.iter().map(|t| Instance::new("", 0, DAffine3::from_cols_array(t))).collect();
        let points = scene.instances.iter().flat_map(|instance| {
            positions[..6].iter().map(|&p| instance.transform.transform_point3(Vec3::from(p).into()))
        });
        let min = points.clone().reduce(DVec3::min);
        let max = points.reduce(DVec3::max);
        prop_assert_eq!(scene.bounds(), min.zip(max).map(|(min, max)| Bounds { min, max }));
        prop_assert_eq!(scene.triangle_count(), 2 * transforms.len() as u64);
    }
}

#[test]
fn added_objects_keep_their_own_meshes_materials_and_images() {
    let scene = |name: &str, shade: u8| {
        let mut scene = Scene::default();
        let mut material = Material::default();
        material.name = name.into();
        material.normal_texture = Some(Texture::new(0));
        scene.materials.push(material);
        scene.images.push(Image::new(1, 1, Pixels::Rgba8(vec![[shade; 4]])));
        scene.meshes.push(Mesh::new(name, [Primitive::default()]));
        scene.instances.push(Instance::new(name, 0, DAffine3::IDENTITY));
        scene
    };
    let mut both = scene("first", 10);
    both.add_objects(scene("second", 20));
    let mesh = &both.meshes[both.instances[1].mesh];
    let material = &both.materials[mesh.primitives[0].material];
    assert_eq!([&mesh.name, &material.name], ["second"; 2]);
    let image = &both.images[material.normal_texture.unwrap().image];
    assert!(matches!(&image.pixels, Pixels::Rgba8(texels) if texels == &[[20; 4]]));
}

#[test]
fn triangles_that_share_their_mean_radiance_get_the_bits_that_each_has_alone() {
    // The first and the last show the same texels, and the second shows others.
    let panel = |number: usize| {
        let z = number as f32;
        let corners = [[0.0, 0.0, z], [1.0 + z, 0.0, z], [0.0, 1.0, z]];
        let mut primitive = Primitive::new(corners, [[0, 1, 2]], 0);
        let u = (number % 2) as f32;
        primitive.uvs[0] = vec![[u, 0.0], [1.0 - u, 0.0], [u, 1.0]];
        primitive
    };
    let radiances = |numbers: &[usize]| {
        let mut scene = one_triangle();
        scene.meshes[0].primitives = numbers.iter().copied().map(panel).collect();
        scene.materials[0].emission = [1.0; 3];
        scene.materials[0].emission_texture = Some(Texture::new(0));
        let ramp = (0..64 * 64).map(|i| [(i % 64 * 4) as u8; 4]);
        scene.images = vec![Image::new(64, 64, Pixels::Rgba8(ramp.collect()))];
        let packed = scene::Packed::new(&scene, &Default::default()).unwrap();
        Vec::from_iter(packed.view().lights.emitters.iter().map(|it| it.radiance.x))
    };
    let together = radiances(&[0, 1, 2]);
    assert_eq!(together, [0, 1, 2].map(|number| radiances(&[number])[0]));
    assert!(together[0] == together[2] && together[1] > 2.0 * together[0], "{together:?}");
}
