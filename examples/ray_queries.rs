//! Builds a scene from slices, and asks what rays hit.

use kiln::scene::glam::{DAffine3, dvec3};
use kiln::scene::{Instance, Material, Mesh, Primitive};
use kiln::{Ray, RayQueries, Scene};

const CORNERS: &[[f32; 3]] = &[[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, 0.0]];
const TRIANGLES: &[[u32; 3]] = &[[0, 1, 2], [0, 2, 3]];

fn main() -> kiln::Result<()> {
    let mut scene = Scene::default();
    scene.materials.push(Material::default());
    scene.meshes.push(Mesh::new("tread", [Primitive::new(CORNERS, TRIANGLES, 0)]));
    for step in 0..3 {
        let place = DAffine3::from_translation(dvec3(1.0, 0.25, 0.0) * f64::from(step));
        scene.instances.push(Instance::new(format!("step {step}"), 0, place));
    }
    let device = kiln::DeviceSpec::Auto.open(None)?;
    let queries = RayQueries::new(&*device, &scene)?;

    let down = [0.25, 1.25, 2.25, 3.25].map(|x| Ray::new([x, 1.0, 0.5], [0.0, -1.0, 0.0]));
    let hits = queries.closest_hits(&down)?;
    hits.iter().for_each(|hit| println!("{hit:?}"));
    let found: Vec<_> = hits.iter().map(|hit| hit.map(|hit| (hit.instance, hit.t))).collect();
    assert_eq!(found, [Some((0, 1.0)), Some((1, 0.75)), Some((2, 0.5)), None]);

    let blocked = queries.any_hits(&down.map(|ray| Ray { max_t: 0.8, ..ray }))?;
    println!("within 0.8: {blocked:?}");
    assert_eq!(blocked, [false, true, true, false]);
    Ok(())
}
