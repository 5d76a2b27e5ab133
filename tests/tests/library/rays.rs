//! Ray queries, against a loop over every triangle in `f64`.

use device_api::{Buffer, Device};
use device_cpu::CpuDevice;
use fastrand::Rng;
use kiln::scene::glam::{DAffine3, DVec3, Vec3, dvec3};
use kiln::scene::graph::{Graph, Shader};
use kiln::scene::{Alpha, Instance, Material, MaterialInput, Mesh, Primitive, Visibility};
use kiln::{Hit, Ray, RayQueries, ResidentScene, Scene, Strided};

use crate::wrapper::Wrapper;

pub const CASES: crate::Cases = crate::cases![
    hits_are_those_of_brute_force_and_have_the_cpus_bits,
    bounds_count_and_odd_rays_miss,
    rays_may_stay_on_the_device_or_outnumber_its_memory,
    rays_may_come_from_arrays_of_any_layout,
    queries_follow_an_update,
    a_loop_over_all_hits_meets_each_once_in_order,
    a_mask_picks_instances_and_alpha_can_be_opaque,
    a_surface_is_given_in_world_space,
    a_memory_limit_holds_for_the_scene_and_the_rays,
];

fn point(rng: &mut Rng) -> DVec3 {
    dvec3(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

/// Instances of two meshes of random triangles, around a centre. Some primitives are empty.
fn soup(rng: &mut Rng, centre: DVec3, dynamic: bool) -> Scene {
    let mut scene = Scene::default();
    scene.materials = vec![Material::default()];
    scene.dynamic = dynamic;
    for counts in [[7, 0, 5], [0, 9, 0]] {
        let primitive = |count: u32| {
            let positions = (0..3 * count).map(|_| point(rng).as_vec3().to_array());
            let triangles = (0..count).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]);
            Primitive::new(Vec::from_iter(positions), Vec::from_iter(triangles), 0)
        };
        scene.meshes.push(Mesh::new("", counts.map(primitive)));
    }
    for index in 0..5 {
        let turn = DAffine3::from_axis_angle(point(rng).normalize(), 3.0 * rng.f64());
        let place = DAffine3::from_translation(centre + point(rng)) * turn;
        scene.instances.push(Instance::new("", index % 2, place));
    }
    scene
}

/// Möller and Trumbore's test.
fn brute_force(scene: &Scene, ray: &Ray) -> Vec<Hit> {
    let [origin, direction] = [ray.origin, ray.direction].map(|v| Vec3::from(v).as_dvec3());
    let mut hits = Vec::new();
    for (instance, placed) in (0..).zip(&scene.instances) {
        for (primitive, part) in (0..).zip(&scene.meshes[placed.mesh].primitives) {
            for (triangle, corners) in (0..).zip(&part.triangles) {
                let corner = |i| Vec3::from(part.positions[i as usize]).as_dvec3();
                let [a, b, c] = corners.map(|i| placed.transform.transform_point3(corner(i)));
                let p = direction.cross(c - a);
                let q = (origin - a).cross(b - a);
                let [u, v, t] = [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)]
                    .map(|value| (value / (b - a).dot(p)) as f32);
                if u >= 0.0 && v >= 0.0 && u + v <= 1.0 && ray.min_t < t && t < ray.max_t {
                    hits.push(Hit { t, barycentric: [u, v], instance, primitive, triangle });
                }
            }
        }
    }
    hits.sort_by(|a, b| a.t.total_cmp(&b.t));
    hits
}

fn hits_are_those_of_brute_force_and_have_the_cpus_bits(device: &dyn Device) {
    let mut rng = Rng::with_seed(1);
    let cpu = CpuDevice::baseline(Some(1)).unwrap();
    for (centre, dynamic) in [(DVec3::ZERO, false), (dvec3(40_000.3, 7.0, -90_000.7), true)] {
        let scene = soup(&mut rng, centre, dynamic);
        let ray = |length: f64| {
            let origin = centre + 2.0 * point(&mut rng);
            let direction = point(&mut rng) * length;
            let [min_t, max_t] =
                [rng.f64() - 0.5, 1.0 + 4.0 * rng.f64()].map(|t| (t / length) as f32);
            Ray { min_t, max_t, ..Ray::new(origin.as_vec3().into(), direction.as_vec3().into()) }
        };
        let rays: Vec<_> = [1.0, 1e-25, 1e25].repeat(400).into_iter().map(ray).collect();
        let queries = RayQueries::new(device, &scene).unwrap();
        let hits = queries.closest_hits(&rays).unwrap();
        let blocked = queries.any_hits(&rays).unwrap();
        assert_eq!(hits, RayQueries::new(&cpu, &scene).unwrap().closest_hits(&rays).unwrap());
        assert!((100..1100).contains(&hits.iter().flatten().count()));

        for ((ray, found), blocked) in rays.iter().zip(hits).zip(blocked) {
            let wanted = brute_force(&scene, ray).first().copied();
            let names = |hit: Hit| (hit.instance, hit.primitive, hit.triangle);
            assert_eq!(
                (found.map(names), blocked),
                (wanted.map(names), wanted.is_some()),
                "{ray:?}"
            );
            let Some((found, wanted)) = found.zip(wanted) else { continue };
            let [u, v] = [0, 1].map(|i| found.barycentric[i] - wanted.barycentric[i]);
            let errors = [(found.t - wanted.t) / ray.max_t, u, v];
            assert!(errors.iter().all(|error| error.abs() < 1e-4), "{found:?} is not {wanted:?}");
        }
    }
}

/// One triangle in the plane z = 0, and a ray that meets its back at t = 2.
fn target() -> (Scene, Ray) {
    let mut scene = Scene::default();
    scene.materials.push(Material::default());
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    scene.meshes.push(Mesh::new("", [Primitive::new(corners, [[0, 1, 2]], 0)]));
    scene.instances.push(Instance::new("", 0, DAffine3::IDENTITY));
    (scene, Ray::new([0.25, 0.5, -6.0], [0.0, 0.0, 3.0]))
}

const HIT: Hit = Hit { t: 2.0, barycentric: [0.25, 0.5], instance: 0, primitive: 0, triangle: 0 };

fn bounds_count_and_odd_rays_miss(device: &dyn Device) {
    let (scene, ray) = target();
    let queries = RayQueries::new(device, &scene).unwrap();
    let within = [ray, Ray { min_t: 1.5, max_t: 2f32.next_up(), ..ray }];
    assert_eq!(queries.closest_hits(&within).unwrap(), [Some(HIT); 2]);
    let odd = [
        Ray { max_t: 2.0, ..ray },
        Ray { min_t: 2.0, ..ray },
        Ray { min_t: 1.0, max_t: -5.0, ..ray },
        Ray { max_t: f32::NAN, ..ray },
        Ray { min_t: f32::NAN, ..ray },
        Ray { direction: [0.0; 3], ..ray },
        Ray { direction: [0.0, 0.0, f32::INFINITY], ..ray },
        Ray { origin: [f32::NAN; 3], ..ray },
    ];
    assert_eq!(queries.closest_hits(&odd).unwrap(), [None; 8]);
    assert_eq!(queries.any_hits(&odd).unwrap(), [false; 8]);
    assert_eq!(queries.closest_hits(&[]).unwrap(), []);
    assert_eq!(
        RayQueries::new(device, &Scene::default()).unwrap().any_hits(&[ray]).unwrap(),
        [false]
    );
}

fn rays_may_stay_on_the_device_or_outnumber_its_memory(device: &dyn Device) {
    let (scene, ray) = target();
    let small = Wrapper::new(device);
    let queries = RayQueries::new(&small, &scene).unwrap();
    let short = Ray { max_t: 1.0, ..ray };
    let rays = Buffer::upload(device, "rays", &[short, ray]).unwrap();
    let hits = Buffer::zeroed(device, "hits", 2).unwrap();
    let blocked = Buffer::zeroed(device, "any", 2).unwrap();
    assert!(queries.closest_hits_into(&rays, &hits, &mut ()).unwrap().is_complete());
    assert!(queries.any_hits_into(&rays, &blocked, &mut ()).unwrap().is_complete());
    let mut queue = device.queue().unwrap();
    assert_eq!(hits.to_vec(&mut *queue).unwrap(), [Hit::MISS, HIT]);
    assert_eq!(blocked.to_vec(&mut *queue).unwrap(), [0, 1]);
    let tight = queries.any_hits_into(&rays, &Buffer::zeroed(device, "few", 1).unwrap(), &mut ());
    assert_eq!(tight.unwrap_err().to_string(), "2 rays have room for 1 hits");

    let many = [ray, short, short].repeat(250_001);
    assert!(queries.any_hits(&many).unwrap() == [true, false, false].repeat(250_001));
    assert!(device.mem_stats().peak_bytes < size_of_val(&many[..]) as u64);
}

fn queries_follow_an_update(device: &dyn Device) {
    let (mut scene, ray) = target();
    let mut queries = RayQueries::new(device, &scene).unwrap();
    scene.instances[0].transform.translation.z = -3.0;
    queries.update(&scene).unwrap();
    assert_eq!(queries.closest_hits(&[ray]).unwrap(), [Some(Hit { t: 1.0, ..HIT })]);

    // Alpha is 0 up to x = 0.3, and 1 from there.
    let hole = r#"{ "version": 1, "output": "right", "nodes": {
        "right": { "type": "greater_than", "a": "@position.x", "b": 0.3 } } }"#;
    let hole = Shader::new(Graph::from_json(hole).unwrap()).unwrap();
    scene.set_shader(&[0], MaterialInput::Alpha, &hole).unwrap();
    queries.update(&scene).unwrap();
    let rays = [ray, Ray { origin: [0.4, 0.25, -6.0], ..ray }];
    assert_eq!(queries.any_hits(&rays).unwrap(), [false, true]);
    assert!(matches!(queries.closest_hits(&rays).unwrap()[..], [None, Some(_)]));
}

fn a_memory_limit_holds_for_the_scene_and_the_rays(device: &dyn Device) {
    let (scene, ray) = target();
    let within = |limit| RayQueries::with_memory_limit(device, &scene, Some(limit));
    assert_eq!(within(1000).unwrap_err().exit_code(), 5);
    assert_eq!(device.mem_stats().peak_bytes, 0);
    let rays = [ray, Ray { max_t: 1.0, ..ray }].repeat(20_000);
    let hits = within(100_000).unwrap().closest_hits(&rays).unwrap();
    assert!(hits == [Some(HIT), None].repeat(20_000));
    assert!((50_000..=100_000).contains(&device.mem_stats().peak_bytes));
}

fn a_loop_over_all_hits_meets_each_once_in_order(device: &dyn Device) {
    let mut rng = Rng::with_seed(2);
    for (dynamic, min_t) in [(false, 0.0), (true, 0.0), (true, f32::NEG_INFINITY)] {
        let centre = dvec3(3.0, -700.0, 20.0);
        let scene = soup(&mut rng, centre, dynamic);
        let queries = RayQueries::new(device, &scene).unwrap();
        let ray = |_| {
            let origin = (centre + point(&mut rng)).as_vec3();
            Ray { min_t, ..Ray::new(origin.into(), point(&mut rng).as_vec3().into()) }
        };
        let first: Vec<_> = (0..300).map(ray).collect();
        let mut rays = first.clone();
        let mut met = vec![Vec::new(); rays.len()];
        for _ in 0..60 {
            for (index, hit) in queries.closest_hits(&rays).unwrap().into_iter().enumerate() {
                let Some(hit) = hit else { continue };
                assert!(hit.t > rays[index].min_t);
                rays[index].min_t = hit.t;
                met[index].push(hit);
            }
        }
        assert!(met.concat().len() > 300);
        let names = |hits: &[Hit]| {
            Vec::from_iter(hits.iter().map(|it| (it.instance, it.primitive, it.triangle)))
        };
        for (ray, met) in first.iter().zip(met) {
            assert_eq!(names(&met), names(&brute_force(&scene, ray)), "{ray:?}");
        }
    }
}

fn a_mask_picks_instances_and_alpha_can_be_opaque(device: &dyn Device) {
    let (mut scene, ray) = target();
    let kinds = [Visibility::NONE, Visibility::user(15), Visibility::CAMERA | Visibility::SHADOW];
    scene.instances = Vec::from_iter((0..4).map(|index| {
        let mut instance =
            Instance::new("", 0, DAffine3::from_translation(DVec3::Z * index as f64));
        instance.visibility = kinds.get(index).copied().unwrap_or_default();
        instance
    }));
    for dynamic in [false, true] {
        scene.dynamic = dynamic;
        scene.materials[0].alpha = Alpha::Opaque;
        let mut resident = ResidentScene::new(device, &scene).unwrap();
        let mut queries = RayQueries::of(&resident);
        for (mask, wanted) in [
            (Visibility::ALL, Some(1)),
            (!Visibility::user(15), Some(2)),
            (Visibility::SHADOW, Some(2)),
            (Visibility::INDIRECT | Visibility::user(0), Some(3)),
            (Visibility::NONE, None),
        ] {
            queries.set_mask(mask);
            assert_eq!(queries.closest_hits(&[ray]).unwrap()[0].map(|hit| hit.instance), wanted);
            let short = Ray { max_t: 2.8, ..ray };
            assert_eq!(queries.any_hits(&[short]).unwrap(), [wanted.is_some_and(|it| it < 3)]);
        }
        assert!(queries.update(&scene).unwrap_err().to_string().contains("update its owner"));

        scene.materials[0].alpha = Alpha::Blend;
        scene.materials[0].base_color[3] = 0.0;
        resident.update(&scene).unwrap();
        let mut queries = RayQueries::of(&resident);
        assert_eq!(queries.any_hits(&[ray]).unwrap(), [false]);
        queries.set_opaque(true);
        assert_eq!(queries.closest_hits(&[ray]).unwrap()[0].unwrap().instance, 1);
    }
}

fn a_surface_is_given_in_world_space(device: &dyn Device) {
    let (mut scene, _) = target();
    scene.materials.push(Material::default());
    let primitive = &mut scene.meshes[0].primitives[0];
    primitive.material = 1;
    primitive.normals = vec![[0.6, 0.0, 0.8]; 3];
    primitive.uvs = [vec![[0.0, 0.0], [2.0, 0.0], [0.0, 4.0]], vec![[7.0, 8.0]; 3]];
    // A quarter turn takes the mesh's z to the world's x, and its x to −z.
    scene.instances[0].transform = DAffine3::from_translation(dvec3(1000.0, 2000.0, 3000.0))
        * DAffine3::from_rotation_y(std::f64::consts::FRAC_PI_2);
    let rays = [-1.0, 1.0].map(|x| Ray::new([1010.0, 2000.5, 2999.75], [x, 0.0, 0.0]));
    let found = RayQueries::new(device, &scene).unwrap().surfaces(&rays).unwrap();
    let [Some(surface), None] = found[..] else { panic!("{found:?}") };
    assert_eq!((surface.hit.t, surface.material), (10.0, 1));
    assert_eq!(surface.position, [1000.0, 2000.5, 2999.75]);
    assert_eq!(surface.uvs, [[0.5, 2.0], [7.0, 8.0]]);
    assert!(Vec3::from(surface.geometric_normal).abs_diff_eq(Vec3::X, 1e-6));
    assert!(Vec3::from(surface.normal).abs_diff_eq(Vec3::new(0.8, 0.0, -0.6), 1e-6));
}

fn rays_may_come_from_arrays_of_any_layout(device: &dyn Device) {
    const COUNT: usize = 200;
    let rng = &mut Rng::with_seed(9);
    let queries = RayQueries::new(device, &soup(rng, DVec3::ZERO, false)).unwrap();
    let mut floats = Vec::from_iter((0..3 * COUNT).map(|_| point(rng).x as f32));
    floats[5] = 3.0;
    let values = Buffer::upload(device, "values", &floats).unwrap();
    let array = |first: usize, steps| Strided::new(values.clone(), first as u32, steps);
    let (by_columns, backwards) = (array(0, [1, COUNT as i64]), array(3 * COUNT - 1, [-3, -1]));
    let (every_other, one) = (array(1, [2, 0]), array(5, [0, 0]));
    let hits = Buffer::<Hit>::zeroed(device, "hits", COUNT).unwrap();
    let trace = |directions| {
        queries.answers_from_arrays([&by_columns, directions], [&every_other, &one], &hits, &mut ())
    };
    assert!(trace(&backwards).unwrap().is_complete());
    let rays = Vec::from_iter((0..COUNT).map(|i| Ray {
        origin: [0, 1, 2].map(|axis| floats[i + axis * COUNT]),
        min_t: floats[1 + 2 * i],
        direction: [0, 1, 2].map(|axis| floats[3 * (COUNT - i) - 1 - axis]),
        max_t: 3.0,
    }));
    let wanted = queries.answers::<Hit>(&rays, &mut ()).unwrap();
    assert!(wanted.iter().filter(|&&hit| hit != Hit::MISS).count() > 20);
    assert_eq!(hits.to_vec(&mut *device.queue().unwrap()).unwrap(), wanted);
    for outside in &[array(1, [1, COUNT as i64]), array(3 * COUNT - 2, [-3, -1])] {
        let traced = queries.answers_from_arrays([&by_columns, outside], [&one; 2], &hits, &mut ());
        assert_eq!(traced.unwrap_err().exit_code(), 2);
    }
}
