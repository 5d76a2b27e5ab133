//! The parts that the tests' scenes are made of, and ways to look at a bake.

use std::f64::consts::{PI, TAU};

use device_api::Device;
use kiln::{BakePass, BakeSettings, Baked, HighToLow, Picture};
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Instance, Material, Mesh, Primitive, Scene};

pub fn changed<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}

/// Squares over the unit square of UVs. `point` gives the position and normal at each; with a
/// normal of zero they are flat. The front is that from which u runs right and v runs down.
pub fn sheet([across, down]: [u32; 2], point: impl Fn(f64, f64) -> [DVec3; 2]) -> Primitive {
    let mut sheet = Primitive::default();
    for (y, x) in (0..=down).flat_map(|y| (0..=across).map(move |x| (y, x))) {
        let u = f64::from(x) / f64::from(across);
        let v = f64::from(y) / f64::from(down);
        let [position, normal] = point(u, v);
        let at = sheet.positions.len() as u32;
        sheet.positions.push(position.as_vec3().into());
        sheet.normals.extend(normal.try_normalize().map(|normal| normal.as_vec3().to_array()));
        sheet.uvs[0].push([u as f32, v as f32]);
        if x < across && y < down {
            let below = at + across + 1;
            sheet.triangles.extend([[at, below, below + 1], [at, below + 1, at + 1]]);
        }
    }
    sheet
}

/// A parallelogram, from its top left.
pub fn quad(corner: DVec3, right: DVec3, down: DVec3) -> Primitive {
    sheet([1, 1], |u, v| [corner + right * u + down * v, DVec3::ZERO])
}

/// A level strip that faces up, from `left` to `right` in x and from 0 to 1 in z.
pub fn strip([left, right]: [f64; 2], height: f64) -> Primitive {
    quad(dvec3(left, height, 0.0), DVec3::X * (right - left), DVec3::Z)
}

/// The square on which x is u and z is v.
pub fn floor() -> Primitive {
    strip([0.0, 1.0], 0.0)
}

/// With its UVs moved into the rectangle between two corners.
pub fn island(primitive: Primitive, [left, top]: [f32; 2], [right, bottom]: [f32; 2]) -> Primitive {
    changed(primitive, |primitive| {
        for [u, v] in &mut primitive.uvs[0] {
            *u = left + *u * (right - left);
            *v = top + *v * (bottom - top);
        }
    })
}

/// One primitive of several that have the same attributes.
pub fn joined(parts: impl IntoIterator<Item = Primitive>) -> Primitive {
    let mut all = Primitive::default();
    for part in parts {
        let first = all.positions.len() as u32;
        all.triangles.extend(part.triangles.iter().map(|corners| corners.map(|at| first + at)));
        all.positions.extend(part.positions);
        all.normals.extend(part.normals);
        all.uvs[0].extend(&part.uvs[0]);
    }
    all
}

/// The cube from −1 to 1, whose sides fill the UV square three by two.
pub fn cube() -> Primitive {
    joined((0..6).map(|side| {
        let sign = if side < 3 { 1.0 } else { -1.0 };
        let [out, right, up] = [0, 1, 2].map(|turn| DVec3::AXES[(side + turn) % 3]);
        let face = quad((out - right) * sign + up, right * (2.0 * sign), up * -2.0);
        let [u, v] = [(side % 3) as f32, (side / 3) as f32];
        island(face, [u / 3.0, v / 2.0], [(u + 1.0) / 3.0, (v + 1.0) / 2.0])
    }))
}

pub fn sphere(radius: f64) -> Primitive {
    sheet([96, 48], |u, v| {
        let (sin, cos) = (TAU * u.fract()).sin_cos();
        let (across, y) = (PI * v).sin_cos();
        let normal = dvec3(across * sin, y, across * cos);
        [normal * radius, normal]
    })
}

pub fn inside_out(primitive: Primitive) -> Primitive {
    changed(primitive, |primitive| {
        primitive.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        primitive.normals.as_flattened_mut().iter_mut().for_each(|value| *value = -*value);
    })
}

/// A rotation that lines nothing up with an axis.
pub fn tilt() -> DAffine3 {
    DAffine3::from_axis_angle(dvec3(1.0, 2.0, 3.0).normalize(), 0.9)
}

pub const RED: [f32; 3] = [1.0, 0.0, 0.0];
pub const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
pub const BLUE: [f32; 3] = [0.0, 0.0, 1.0];
pub const GREY: [f32; 3] = [0.5; 3];

/// Named objects, each with a Lambertian material of its own.
pub fn scene_of<const N: usize>(objects: [(&str, Primitive, [f32; 3]); N]) -> Scene {
    let mut scene = Scene::default();
    for (index, (name, mut primitive, color)) in objects.into_iter().enumerate() {
        primitive.material = index;
        scene.materials.push(Material::diffuse(color));
        scene.meshes.push(Mesh::new(format!("mesh {index}"), [primitive]));
        scene.instances.push(Instance::new(name, index, DAffine3::IDENTITY));
    }
    scene
}

/// Settings without a margin.
pub fn job(objects: &[&str], passes: &[BakePass], size: [u32; 2], samples: u32) -> BakeSettings {
    changed(BakeSettings::default(), |job| {
        job.objects = objects.iter().map(|&name| name.into()).collect();
        job.passes = passes.into();
        job.size = size;
        job.samples = Some(samples);
        job.margin = 0;
    })
}

pub fn from(sources: &[&str], extrusion: f32) -> Option<HighToLow> {
    Some(changed(HighToLow::default(), |high| {
        high.sources = sources.iter().map(|&name| name.into()).collect();
        high.extrusion = extrusion;
    }))
}

#[track_caller]
pub fn bake(device: &dyn Device, scene: &Scene, job: &BakeSettings) -> Baked {
    kiln::bake(device, scene, job, &mut ()).unwrap()
}

pub fn at(picture: &Picture, x: u32, y: u32) -> [f32; 4] {
    picture.pixels()[(y * picture.size()[0] + x) as usize]
}

pub fn rgb([r, g, b, _]: [f32; 4]) -> DVec3 {
    dvec3(r.into(), g.into(), b.into())
}

pub fn opaque([r, g, b]: [f32; 3]) -> [f32; 4] {
    [r, g, b, 1.0]
}

pub fn mean(picture: &Picture) -> DVec3 {
    picture.pixels().iter().copied().map(rgb).sum::<DVec3>() / picture.pixels().len() as f64
}

/// Every texel is covered, and holds what `wanted` gives for the UV of its centre.
#[track_caller]
pub fn assert_texels(picture: &Picture, tolerance: f64, wanted: impl Fn(f64, f64) -> DVec3) {
    let [width, height] = picture.size();
    for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
        let centre = |texel: u32, side: u32| (f64::from(texel) + 0.5) / f64::from(side);
        let found = at(picture, x, y);
        let wanted = wanted(centre(x, width), centre(y, height));
        assert!(
            found[3] == 1.0 && rgb(found).abs_diff_eq(wanted, tolerance),
            "{} is {found:?} at ({x}, {y}), not {wanted}",
            picture.pass()
        );
    }
}

#[track_caller]
pub fn assert_all(picture: &Picture, tolerance: f64, wanted: f64) {
    assert_texels(picture, tolerance, |_, _| DVec3::splat(wanted));
}

#[track_caller]
pub fn assert_near(found: DVec3, wanted: DVec3, tolerance: f64) {
    assert!(found.abs_diff_eq(wanted, tolerance), "{found} is not {wanted}");
}
