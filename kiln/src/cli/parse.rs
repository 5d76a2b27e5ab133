//! The values of flags.

use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

fn list<T: FromStr, const N: usize>(text: &str, separators: &[char]) -> Option<[T; N]> {
    let values: Option<Vec<T>> =
        text.split(separators).map(|part| part.trim().parse().ok()).collect();
    values?.try_into().ok()
}

pub fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let square = || list(text, &[]).map(|[side]| [side; 2]);
    list(text, &['x', 'X', '×'])
        .or_else(square)
        .ok_or("a size is WxH or N, such as 1920x1080 or 1024")
}

pub fn region(text: &str) -> Result<[u32; 4], &'static str> {
    list(text, &[',']).ok_or("a region is X,Y,W,H in pixels from the top left")
}

pub fn path(text: &str) -> Result<[u32; 3], &'static str> {
    list(text, &[',']).ok_or("a path is X,Y,SAMPLE: a pixel from the top left, and a sample from 0")
}

pub fn color(text: &str) -> Result<[f32; 3], &'static str> {
    let sound = |color: &[f32; 3]| color.iter().all(|value| (0.0..=f32::MAX).contains(value));
    list(text, &[',']).filter(sound).ok_or("a colour is R,G,B: three numbers that are not negative")
}

pub fn sun(text: &str) -> Result<[f32; 3], &'static str> {
    let usual = || {
        list(text, &[','])
            .map(|[azimuth, elevation]| [azimuth, elevation, kiln::Lighting::SUN_IRRADIANCE])
    };
    let sound = |sun: &[f32; 3]| sun.iter().all(|value| value.is_finite()) && sun[2] >= 0.0;
    list(text, &[','])
        .or_else(usual)
        .filter(sound)
        .ok_or("a sun is two angles in degrees, and may have an irradiance: 45,30 or 45,30,3")
}

pub fn orbit(text: &str) -> Result<[f64; 2], &'static str> {
    list(text, &[',']).ok_or("an orbit is two angles in degrees, such as 35,20")
}

pub fn point(text: &str) -> Result<scene::glam::DVec3, &'static str> {
    list::<f64, 3>(text, &[',']).map(Into::into).ok_or("a point is X,Y,Z")
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_normal() && *value > 0.0)
        .ok_or("it must be a positive number")
}

pub fn sun_angle(text: &str) -> Result<f32, &'static str> {
    finite(text).ok().filter(|value| (0.0..=90.0).contains(value)).ok_or("it must be from 0 to 90")
}

pub fn finite(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.is_finite()).ok_or("it must be a finite number")
}

pub fn not_negative(text: &str) -> Result<f32, &'static str> {
    finite(text).ok().filter(|value| *value >= 0.0).ok_or("it must be a finite number from 0 up")
}

pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let units = [("KiB", 10), ("MiB", 20), ("GiB", 30), ("TiB", 40), ("B", 0), ("", 0)];
    let in_unit = |(unit, shift): (&str, u32)| {
        let number = text.trim().strip_suffix(unit)?.trim_end();
        let whole = number.parse::<u64>().ok().map(|whole| whole.checked_mul(1 << shift));
        whole.unwrap_or_else(|| {
            let bytes = number.parse::<f64>().ok()? * (1u64 << shift) as f64;
            (shift > 0 && (0.0..u64::MAX as f64).contains(&bytes)).then_some(bytes as u64)
        })
    };
    units
        .into_iter()
        .find_map(in_unit)
        .ok_or("a size is a number of bytes, KiB, MiB or GiB, such as 512MiB or 1.5GiB")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("it must be a number of seconds that is not negative")
}

/// One of some named values, which the help lists.
pub fn one_of<T: Clone + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (impl Into<PossibleValue>, T)>,
) -> impl TypedValueParser<Value = T> {
    let (names, values): (Vec<PossibleValue>, Vec<_>) =
        choices.into_iter().map(|(name, value)| (name.into(), value)).unzip();
    PossibleValuesParser::new(names.clone()).map(move |chosen| {
        values[names
            .iter()
            .position(|name| name.get_name() == chosen)
            .expect("only these names pass")]
        .clone()
    })
}
