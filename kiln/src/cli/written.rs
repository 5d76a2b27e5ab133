//! Names the files that a run has written, whichever part of the library wrote them.

use std::collections::HashSet;
use std::fmt::Debug;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use crate::terminal::note;

/// Of more files than this, only the first and the last are named.
const MOST_NAMED: usize = 32;

static PATHS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Collector;

impl<S: Subscriber> Layer<S> for Collector {
    fn on_event(&self, event: &Event, _: Context<S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "path" {
                PATHS.lock().unwrap_or_else(PoisonError::into_inner).push(format!("{value:?}"));
            }
        });
    }
}

pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    Collector.with_filter(Targets::new().with_target(kiln::OutputFile::WRITTEN, Level::INFO))
}

/// Says the last line of a run, if it has written anything but temporary files.
pub fn tell() {
    let mut paths = std::mem::take(&mut *PATHS.lock().unwrap_or_else(PoisonError::into_inner));
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()) && Path::new(path).exists());
    paths.iter_mut().for_each(|path| *path = scene::printable(path));
    let list = match &paths[..] {
        [] => return,
        [first, .., last] if paths.len() > MOST_NAMED => {
            format!("{} files, from {first} to {last}", paths.len())
        }
        all => all.join(", "),
    };
    note(format_args!("wrote {list}"));
}
