//! What Kiln reads of `extras`, which is where Blender exports custom properties.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::LightmapHints;

/// Other programs keep what they like in `extras`, so a value of the wrong kind is no error.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Extras {
    lightmap_scale: Value,
    lightmap_receive: Value,
    lightmap_cast: Value,
    lamp_radius: Value,
    sun_angle: Value,
}

impl Extras {
    pub(super) fn new(json: Option<&RawValue>) -> Self {
        let object = json.filter(|json| json.get().starts_with('{'));
        object.and_then(|json| Self::deserialize(json).ok()).unwrap_or_default()
    }

    /// A skinned mesh moves, so it neither receives nor casts unless it is told to.
    pub(super) fn lightmap(&self, is_skinned: bool, warn: impl Fn(&'static str)) -> LightmapHints {
        let flag = |value: &Value| {
            let flag = value.as_bool().or(value.as_f64().map(|number| number != 0.0));
            if flag.is_none() && !value.is_null() {
                warn(
                    "a lightmap_receive or lightmap_cast that is neither true nor false is ignored",
                );
            }
            flag
        };
        let scale = number(&self.lightmap_scale, 1e-3..=1e3, || {
            warn("a lightmap_scale that is not a number from 0.001 to 1000 is ignored");
        });
        LightmapHints {
            scale: scale.unwrap_or(1.0) as f32,
            receives: flag(&self.lightmap_receive).or(is_skinned.then_some(false)),
            casts: flag(&self.lightmap_cast).unwrap_or(!is_skinned),
        }
    }

    /// A [`Light::radius`](crate::Light::radius).
    pub(super) fn radius(&self, is_directional: bool, warn: impl Fn(&'static str)) -> Option<f32> {
        let radius = if is_directional {
            let warn = || warn("a sun_angle that is not a number from 0 to 90 is ignored");
            number(&self.sun_angle, 0.0..=90.0, warn).map(|degrees| degrees.to_radians() / 2.0)
        } else {
            let warn = || warn("a lamp_radius that is not a number from 0 up is ignored");
            number(&self.lamp_radius, 0.0..=1e11, warn)
        };
        radius.map(|radius| radius as f32)
    }
}

fn number(value: &Value, range: std::ops::RangeInclusive<f64>, warn: impl Fn()) -> Option<f64> {
    let number = value.as_f64().filter(|number| range.contains(number));
    if number.is_none() && !value.is_null() {
        warn();
    }
    number
}
