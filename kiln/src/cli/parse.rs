//! The values of flags.

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};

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

pub fn color(text: &str) -> Result<[f32; 3], &'static str> {
    let sound = |color: &[f32; 3]| color.iter().all(|value| (0.0..=f32::MAX).contains(value));
    list(text, &[',']).filter(sound).ok_or("a colour is R,G,B: three numbers that are not negative")
}

pub fn finite(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.is_finite()).ok_or("it must be a finite number")
}

pub fn not_negative(text: &str) -> Result<f32, &'static str> {
    finite(text).ok().filter(|value| *value >= 0.0).ok_or("it must be a finite number from 0 up")
}

/// One of some named values, which the help lists.
pub fn one_of<T: Clone + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let (names, values): (Vec<_>, Vec<_>) = choices.into_iter().unzip();
    PossibleValuesParser::new(names.clone()).map(move |chosen| {
        values[names.iter().position(|name| *name == chosen).expect("only these names pass")]
            .clone()
    })
}
