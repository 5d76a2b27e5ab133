//! What `--progress` shows.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use kiln::{Progress, Watch};
use serde_json::json;

use crate::terminal::{Bar, print};

#[derive(Clone, Copy, Debug)]
pub enum Style {
    Bar,
    Json,
    None,
}

impl Style {
    pub fn watch(self) -> Box<dyn Watch> {
        match self {
            Self::Bar => Box::new(Bar::new()),
            Self::Json => Box::new(JsonLines { first: None }),
            Self::None => Box::new(()),
        }
    }
}

struct JsonLines {
    /// When tracing began, and what a checkpoint had done by then.
    first: Option<(Instant, u64)>,
}

impl Watch for JsonLines {
    fn progress(&mut self, Progress { done, total, .. }: Progress) -> ControlFlow<()> {
        let (start, before) = *self.first.get_or_insert((Instant::now(), done));
        let seconds = start.elapsed().as_secs_f64();
        let left =
            (done > before).then(|| seconds * (total - done) as f64 / (done - before) as f64);
        // If nobody is listening, the job goes on.
        let _ = print(
            json!({ "done": done, "total": total, "seconds": seconds, "seconds_left": left }),
        );
        ControlFlow::Continue(())
    }

    fn interval(&self) -> Duration {
        Duration::from_millis(250)
    }
}
