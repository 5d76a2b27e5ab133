//! A camera from a few numbers, fitted to a model where they leave that open.

use scene::glam::{DAffine3, DMat3, DVec2, DVec3, dvec2, dvec3};
use scene::{Camera, Projection};

use super::outline::Outline;
use crate::Result;
use crate::error::require;

/// A long lens, which keeps shapes true.
const FOV_DEGREES: f64 = 30.0;

/// The share of the picture's width or height that a model fills.
const FILL: f64 = 0.84;

/// Half the height of a full-frame sensor, in metres.
const HALF_SENSOR: f64 = 0.012;

/// The views to choose from, as an azimuth and an elevation, and what the area that each shows counts for.
const ORBITS: [([f64; 2], f64); 9] = [
    ([35.0, 20.0], 1.0),
    // For what is flat and stands, is long, is thin from the front, or lies flat.
    ([20.0, 12.0], 0.88),
    ([58.0, 20.0], 0.85),
    ([70.0, 12.0], 0.72),
    ([30.0, 50.0], 0.68),
    // For what has no faces on those sides.
    ([-65.0, 15.0], 0.35),
    ([200.0, 12.0], 0.25),
    ([-150.0, 50.0], 0.2),
    ([30.0, -50.0], 0.12),
];

/// A camera, or changes to one. What is left open is chosen to show the whole model. Angles are in degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// The direction of the camera from its target: from +Z towards +X, and above the horizon.
    pub orbit: Option<[f64; 2]>,
    /// The camera's distance from its target.
    pub distance: Option<f64>,
    /// The camera's position, in place of those two.
    pub eye: Option<DVec3>,
    /// The point in the middle of the picture.
    pub target: Option<DVec3>,
    /// The field of view from the top of the picture to its bottom.
    pub fov: Option<f64>,
    /// The radius of the lens, for depth of field.
    pub aperture: Option<f64>,
    /// The same as the f-number of a full-frame camera, in a scene of metres.
    pub f_stop: Option<f64>,
    /// The distance that is sharp. Without it, that of the target or of the model's middle.
    pub focus: Option<f64>,
}

/// The rotation about +Y that takes +Z towards +X.
pub(super) fn turn(radians: f64) -> DMat3 {
    let (sin, cos) = libm::sincos(radians);
    DMat3::from_cols(dvec3(cos, 0.0, -sin), DVec3::Y, dvec3(sin, 0.0, cos))
}

/// The axes of a camera on an orbit.
fn axes([azimuth, elevation]: [f64; 2]) -> DMat3 {
    let (sin, cos) = libm::sincos(elevation.to_radians());
    turn(azimuth.to_radians())
        * DMat3::from_cols(DVec3::X, dvec3(0.0, cos, -sin), dvec3(0.0, sin, cos))
}

impl View {
    /// Checks all that can be checked without the scene.
    pub fn check(&self) -> Result<()> {
        let Self { orbit, distance, eye, target, fov, aperture, f_stop, focus } = *self;
        let [azimuth, elevation] = orbit.unwrap_or_default();
        require!(
            azimuth.is_finite() && elevation.abs() <= 90.0,
            "an orbit needs a finite azimuth, and an elevation from -90 to 90 degrees"
        );
        for (name, value) in [("distance", distance), ("f-stop", f_stop), ("focus", focus)] {
            let value = value.unwrap_or(1.0);
            require!(
                value.is_normal() && value > 0.0,
                "the {name} must be a positive number, not {value}"
            );
        }
        let (fov, radius) = (fov.unwrap_or(FOV_DEGREES), aperture.unwrap_or(0.0));
        require!(
            fov > 0.0 && fov < 180.0,
            "the field of view must lie between 0 and 180 degrees, not {fov}"
        );
        require!(
            radius.is_finite() && radius >= 0.0,
            "the aperture must be from 0 up, not {radius}"
        );
        require!(
            eye.iter().chain(&target).all(|it| it.is_finite()),
            "the eye and the target must be finite"
        );
        require!(eye.is_none() || eye != target, "the eye and the target are one point");
        require!(
            eye.is_none() || orbit.is_none() && distance.is_none(),
            "an eye leaves no orbit or distance to choose"
        );
        require!(
            aperture.is_none() || f_stop.is_none(),
            "give the lens an aperture or an f-stop, not both"
        );
        require!(focus.is_none() || self.has_lens(), "a focus needs an aperture or an f-stop");
        Ok(())
    }

    fn has_lens(&self) -> bool {
        self.aperture.is_some() || self.f_stop.is_some()
    }

    /// Whether it says where the camera stands or looks.
    pub(super) fn moves(&self) -> bool {
        self.orbit.is_some()
            || self.distance.is_some()
            || self.eye.is_some()
            || self.target.is_some()
    }

    /// A new camera, which takes what is left open from a camera of the scene if there is one. With `spins`, it
    /// has room for the model to turn about its middle. `aspect` is the width over the height.
    pub(super) fn place(
        &self,
        own: Option<&Camera>,
        outline: &Outline,
        aspect: f64,
        spins: bool,
    ) -> Camera {
        let own_fov = own.and_then(|camera| match camera.projection {
            Projection::Perspective { yfov_radians } => Some(yfov_radians),
            _ => None,
        });
        let fov = self.fov.map(f64::to_radians).or(own_fov).unwrap_or(FOV_DEGREES.to_radians());
        let bounds = outline.bounds();
        let centre = self.target.unwrap_or(bounds.min.midpoint(bounds.max));
        let own_eye =
            own.filter(|_| self.orbit.is_none()).map(|camera| camera.transform.translation);
        if let Some(eye) = self.eye.or(own_eye) {
            let away = (eye - centre).normalize_or(DVec3::Z);
            return Camera::looking_at(
                self.distance.map_or(eye, |it| centre + away * it),
                centre,
                fov,
            );
        }

        let axes = axes(self.orbit.unwrap_or_else(|| best_orbit(outline)));
        let turns = if spins { 72 } else { 1 };
        let seen = (0..turns).flat_map(|step| {
            let into_view =
                axes.transpose() * turn(std::f64::consts::TAU * f64::from(step) / f64::from(turns));
            outline.points.iter().map(move |&point| into_view * (point - centre))
        });
        let slopes = dvec2(aspect, 1.0) * libm::tan(fov / 2.0) * FILL;
        let mut place = fit(seen, slopes, self.target.is_none() && self.distance.is_none());
        place.z = self.distance.unwrap_or(if place.z > 0.0 { place.z } else { 1.0 });
        let transform = DAffine3::from_mat3_translation(axes, centre + axes * place);
        Camera::new("", transform, Projection::Perspective { yfov_radians: fov })
    }

    /// Gives a camera the field of view and the lens. `centre` is the model's.
    pub(super) fn adjust(&self, camera: &mut Camera, centre: DVec3) -> Result<()> {
        if let Some(degrees) = self.fov {
            camera.projection = Projection::Perspective { yfov_radians: degrees.to_radians() };
        }
        if !self.has_lens() {
            return Ok(());
        }
        camera.lens_radius = self.aperture.unwrap_or(0.0);
        if let Some(f_stop) = self.f_stop {
            let Projection::Perspective { yfov_radians } = camera.projection else {
                return Err(crate::Error::Settings(
                    "an orthographic camera has no f-stop; give it an aperture".into(),
                ));
            };
            camera.lens_radius = HALF_SENSOR / libm::tan(yfov_radians / 2.0) / (2.0 * f_stop);
        }
        let DAffine3 { matrix3, translation } = camera.transform;
        let depth = (translation - self.target.unwrap_or(centre)).dot(matrix3.z_axis.normalize());
        camera.focus = self.focus.unwrap_or(depth);
        require!(
            camera.focus > 0.0,
            "the middle of the scene is behind the camera, so the lens needs a focus"
        );
        Ok(())
    }
}

fn best_orbit(outline: &Outline) -> [f64; 2] {
    let scored =
        ORBITS.map(|(orbit, weight)| (orbit, weight * outline.area_towards(axes(orbit).z_axis)));
    scored
        .into_iter()
        .rev()
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(ORBITS[0].0, |(orbit, _)| orbit)
}

/// The nearest place from which a camera that looks along −Z has all the points within these slopes. It stays on
/// the Z axis, unless it `may_shift`.
fn fit(points: impl Iterator<Item = DVec3>, slopes: DVec2, may_shift: bool) -> DVec3 {
    // Where the planes that touch the points on either side cross Z = 0.
    let [mut high, mut low] = [DVec2::NEG_INFINITY; 2];
    for point in points {
        high = high.max(slopes * point.z + point.truncate());
        low = low.max(slopes * point.z - point.truncate());
    }
    match (high.is_finite(), may_shift) {
        (false, _) => DVec3::ZERO,
        (true, true) => ((high - low) / 2.0).extend(((high + low) / (2.0 * slopes)).max_element()),
        (true, false) => DVec3::Z * (high.max(low) / slopes).max_element(),
    }
}
