//! The cameras and the punctual lights that a scene's nodes hold.

use std::f64::consts::{FRAC_PI_4, PI};

use glam::DAffine3;

use super::extras::Extras;
use crate::error::{Error, Result, Within, element, label, quoted};
use crate::gltf::hierarchy::Hierarchy;
use crate::gltf::schema::{self, Int};
use crate::gltf::source::Source;
use crate::limits::COORDINATE;
use crate::{Camera, Light, LightKind, Projection, Scene};

/// Adds those of one node to the scene.
pub(super) fn read(
    source: &Source,
    hierarchy: &Hierarchy,
    index: usize,
    scene: &mut Scene,
) -> Result<()> {
    let document = source.document;
    let node = &document.nodes[index];
    let world = hierarchy.world[index];
    let skip = || {
        let what = "cameras and lights that a zero scale leaves no direction are ignored";
        source.warnings.add(what, label("node", index, &node.name));
    };
    if let Some(Int(camera)) = node.camera {
        let json = element(&document.cameras, camera, "camera")?;
        let name = hierarchy.name(document, index, &json.name);
        source.budget.charge(1, name.len())?;
        let warn = |what| source.warnings.add(what, label("camera", camera, &json.name));
        let read =
            read_camera(json, name, world, warn).within(|| label("camera", camera, &json.name));
        read?.map_or_else(skip, |camera| scene.cameras.push(camera));
    }
    if let Some(schema::NodeLight { light: Int(light) }) = node.extensions.punctual
        && !hierarchy.hidden[index]
    {
        let json = element(&document.extensions.punctual.lights, light, "light")?;
        if json.color.iter().flatten().chain(&json.intensity).any(|value| *value < 0.0) {
            source.warnings.add("negative light is set to 0", label("light", light, ""));
        }
        let read = read_light(json, world).within(|| label("light", light, ""));
        let warn = |what| source.warnings.add(what, label("node", index, &node.name));
        let is_sun = matches!(json.kind, schema::LightKind::Directional);
        let radius = [&node.extras, &json.extras]
            .into_iter()
            .find_map(|extras| Extras::new(extras.as_deref()).radius(is_sun, warn));
        read?.map_or_else(skip, |light| {
            scene.lights.push(Light { radius: radius.unwrap_or(0.0), ..light });
        });
    }
    Ok(())
}

fn read_camera(
    json: &schema::Camera,
    name: String,
    world: DAffine3,
    warn: impl Fn(&'static str),
) -> Result<Option<Camera>> {
    let (projection, near, far) = match (json.kind.as_str(), &json.perspective, &json.orthographic)
    {
        ("perspective", Some(view), _) => {
            (Projection::Perspective { yfov_radians: view.yfov }, view.znear, view.zfar)
        }
        ("orthographic", _, Some(view)) => {
            (Projection::Orthographic { half_height: view.ymag.abs() }, view.znear, view.zfar)
        }
        (kind, ..) => {
            return Err(Error::invalid(format_args!("it has no projection {}", quoted(kind))));
        }
    };
    if world.matrix3.determinant() == 0.0 {
        return Ok(None);
    }
    let mut camera = Camera::new(name, world, projection);
    let near = near.unwrap_or(camera.near);
    let far = far.unwrap_or(camera.far);
    if (0.0..=COORDINATE).contains(&near) && near < far {
        camera.near = near;
        camera.far = far;
    } else {
        warn("cameras whose znear is not from 0 up to their zfar clip nothing");
    }
    camera.validate().map(|()| Some(camera))
}

fn read_light(json: &schema::Light, world: DAffine3) -> Result<Option<Light>> {
    let position = world.translation;
    let kind = match (json.kind, (-world.matrix3.z_axis).try_normalize()) {
        (schema::LightKind::Point, _) => LightKind::Point { position },
        (_, None) => return Ok(None),
        (schema::LightKind::Directional, Some(direction)) => LightKind::Directional { direction },
        (schema::LightKind::Spot, Some(direction)) => {
            let outer_radians = json.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).clamp(0.0, PI);
            let inner_radians = json.spot.inner_cone_angle.clamp(0.0, outer_radians);
            LightKind::Spot { position, direction, inner_radians, outer_radians }
        }
    };
    let strength = json.intensity.unwrap_or(1.0).max(0.0);
    let intensity = json.color.unwrap_or([1.0; 3]).map(|channel| channel.max(0.0) * strength);
    // Exporters write 0, or a number too large for `f32`, for a light with no range.
    let range = json.range.filter(|range| *range > 0.0 && range.is_finite());
    let light = Light { range, ..Light::new(kind, intensity) };
    light.validate().map(|()| Some(light))
}
