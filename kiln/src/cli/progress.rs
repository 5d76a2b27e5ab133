//! What `--progress` shows. Nothing here waits for a reader while a job runs.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use kiln::{Progress, Watch};
use serde_json::json;

use crate::outlet::{STDERR, STDOUT};
use crate::signals::Signals;
use crate::terminal::{is_quiet, note, print};

/// A log gets its first line after the shorter of these. The gaps then double, up to the longer.
const LOG_GAPS: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(120)];

#[derive(Clone, Copy, Debug)]
pub enum Style {
    Bar,
    Json,
    None,
}

/// The command's watch. It shows the progress, and lets a signal cancel a job that can be resumed.
pub struct Monitor<'a> {
    style: Style,
    /// Without these, a signal ends the process at once.
    signals: Option<&'a Signals>,
    /// It shows only on a terminal.
    bar: ProgressBar,
    /// When tracing began, and what a checkpoint had done by then.
    first: Option<(Instant, u64)>,
    /// Where there is no terminal, the time from then at which the next line is due.
    next_line: Option<Duration>,
}

impl<'a> Monitor<'a> {
    pub fn new(style: Style, signals: Option<&'a Signals>) -> Self {
        let look = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left")
            .expect("the template is valid");
        let style = if is_quiet() && matches!(style, Style::Bar) { Style::None } else { style };
        let next_line = (!io::stderr().is_terminal()).then_some(LOG_GAPS[0]);
        Self {
            style,
            signals,
            bar: ProgressBar::no_length().with_style(look),
            first: None,
            next_line,
        }
    }

    /// The watch of a short job, which has nothing to keep.
    pub fn bar() -> Self {
        Self::new(Style::Bar, None)
    }
}

impl Watch for Monitor<'_> {
    fn progress(&mut self, Progress { done, total, .. }: Progress) -> ControlFlow<()> {
        if self.signals.is_some_and(Signals::defer) && done > 0 {
            let percent = 100 * u128::from(done) / u128::from(total);
            note(format_args!("going on from the checkpoint, which has {percent}% of the samples"));
        }
        let (start, before) = *self.first.get_or_insert((Instant::now(), done));
        let spent = start.elapsed();
        let seconds = spent.as_secs_f64();
        let left =
            (done > before).then(|| seconds * (total - done) as f64 / (done - before) as f64);
        match (self.style, self.next_line) {
            (Style::Bar, Some(due)) if spent >= due && done < total => {
                self.next_line = Some(spent + spent.min(LOG_GAPS[1]));
                let line = log_line(done, total, left);
                STDERR.post(move || drop(writeln!(io::stderr(), "{line}")));
            }
            (Style::Bar, None) => {
                let bar = self.bar.clone();
                STDERR.post(move || {
                    bar.set_length(total);
                    bar.set_position(done);
                });
            }
            (Style::Json, _) => {
                let line = json!({ "done": done, "total": total, "seconds": seconds, "seconds_left": left });
                // If nobody is listening, the job goes on.
                STDOUT.post(move || drop(print(line)));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn is_cancelled(&mut self) -> bool {
        self.signals.is_some_and(Signals::has_come)
    }

    fn interval(&self) -> Duration {
        Duration::from_millis(if matches!(self.style, Style::Json) { 250 } else { 50 })
    }
}

impl Drop for Monitor<'_> {
    fn drop(&mut self) {
        // The bar clears its line when it is dropped, which is a write too.
        let bar = std::mem::replace(&mut self.bar, ProgressBar::hidden());
        STDERR.post(move || drop(bar));
        STDERR.flush();
        STDOUT.flush();
    }
}

fn log_line(done: u64, total: u64, seconds_left: Option<f64>) -> String {
    let left = seconds_left.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let left = left.map(|left| format!(", about {} left", HumanDuration(left))).unwrap_or_default();
    format!("{}% done{left}", 100 * u128::from(done) / u128::from(total))
}
