//! The time that the device spent in each kernel, from the spans of its launches.

use std::fmt::Debug;
use std::sync::Mutex;

use anyhow::Result;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::Registry;

/// Seconds by kernel, in the order of their first launches.
#[derive(Default)]
pub struct Times(pub Vec<(String, f64)>);

impl Times {
    pub fn total(&self) -> f64 {
        self.0.iter().map(|(_, seconds)| seconds).sum()
    }
}

/// Timing a launch costs a little, so the spans are disabled while this holds nothing.
static RECORDING: Mutex<Option<Times>> = Mutex::new(None);

pub fn install() {
    let wanted = dynamic_filter_fn(|metadata, _| {
        metadata.name() == "launch" && RECORDING.lock().unwrap().is_some()
    });
    tracing_subscriber::registry().with(Recorder.with_filter(wanted)).init();
}

/// Times the launches of `work`, which must wait for them.
pub fn time(work: impl FnOnce() -> Result<()>) -> Result<Times> {
    *RECORDING.lock().unwrap() = Some(Times::default());
    let result = work();
    let times = RECORDING.lock().unwrap().take().unwrap_or_default();
    result.map(|()| times)
}

#[derive(Default)]
struct Launch {
    kernel: String,
    seconds: f64,
}

impl Visit for Launch {
    fn record_str(&mut self, _: &Field, kernel: &str) {
        self.kernel = kernel.into();
    }

    fn record_f64(&mut self, _: &Field, seconds: f64) {
        self.seconds = seconds;
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}

struct Recorder;

impl Layer<Registry> for Recorder {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<Registry>) {
        let mut launch = Launch::default();
        attributes.record(&mut launch);
        context.span(id).expect("the span is open").extensions_mut().insert(launch);
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<Registry>) {
        let span = context.span(id).expect("the span is open");
        let mut launch: Launch = span.extensions_mut().remove().expect("its kernel was noted");
        values.record(&mut launch);
        if let Some(Times(times)) = &mut *RECORDING.lock().unwrap() {
            match times.iter_mut().find(|(kernel, _)| *kernel == launch.kernel) {
                Some((_, seconds)) => *seconds += launch.seconds,
                None => times.push((launch.kernel, launch.seconds)),
            }
        }
    }
}
