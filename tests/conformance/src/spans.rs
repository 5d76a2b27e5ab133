//! Collects the times that a device records in the spans of its launches.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Metadata, Subscriber};

/// Calls `work` with the spans of launches enabled on this thread, and returns its result and the
/// `seconds` that were recorded.
pub fn launch_seconds<T>(work: impl FnOnce() -> T) -> (T, Vec<f64>) {
    // While there is only one subscriber, `tracing` lets the first thread that reaches a span decide
    // for all threads whether it is enabled.
    let _second = Dispatch::new(Seconds::default());
    let seconds = Seconds::default();
    let result = tracing::subscriber::with_default(seconds.clone(), work);
    (result, seconds.0.lock().unwrap().clone())
}

#[derive(Clone, Default)]
struct Seconds(Arc<Mutex<Vec<f64>>>);

impl Visit for Seconds {
    fn record_f64(&mut self, field: &Field, value: f64) {
        if field.name() == "seconds" {
            self.0.lock().unwrap().push(value);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}

impl Subscriber for Seconds {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.name() == "launch"
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, values: &Record) {
        values.record(&mut self.clone());
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
