//! What the command prints. Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::error::ErrorKind;
use kiln::{Error, Result, Stats};
use tracing::Level;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

use crate::outlet::STDERR;

static IS_QUIET: AtomicBool = AtomicBool::new(false);

pub fn is_quiet() -> bool {
    IS_QUIET.load(Ordering::Relaxed)
}

/// Like [`say`], for a line that `--quiet` leaves out.
pub fn note(line: impl Display) {
    if !is_quiet() {
        say(line);
    }
}

/// Prints a warning or an error. If nobody is listening, or the reader has stalled, the job goes on.
pub fn say(line: impl Display) {
    to_stderr(format!("{line}\n").into_bytes());
}

fn to_stderr(bytes: Vec<u8>) {
    STDERR.post(move || drop(io::stderr().write_all(&bytes)));
    STDERR.flush();
}

/// Takes the lines of the log, on the terms of [`say`].
struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        to_stderr(bytes.into());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Prints a command's result. A reader that has seen enough and left is no error.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Output { path: "standard output".into(), cause })
        }
        _ => Ok(()),
    }
}

/// Prints help as it is, and a mistake as one line.
pub fn usage(error: &clap::Error) -> ExitCode {
    if error.use_stderr() && error.kind() != ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        let text = error.to_string();
        let paragraphs = text
            .split("\n\n")
            .filter(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
        let sentences: Vec<String> =
            paragraphs.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        // A list of choices is shortened apart from the mistake that it follows.
        say(Vec::from_iter(sentences.join("; ").splitn(2, "; ").map(scene::printable)).join("; "));
    } else {
        let _ = error.print();
    }
    ExitCode::from(error.exit_code() as u8)
}

pub fn start_log(verbosity: u8, is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
    let level =
        [Level::WARN, Level::INFO, Level::DEBUG, Level::TRACE][usize::from(verbosity.min(3))];
    let log =
        tracing_subscriber::fmt::layer().with_writer(|| Log).with_target(false).without_time();
    let log = log.with_span_events(FmtSpan::CLOSE).with_filter(LevelFilter::from(level));
    tracing_subscriber::registry().with(log).with(crate::written::layer()).init();
}

/// Says what a job did.
pub fn summarise(stats: &Stats) {
    let Stats { device, device_name, kernel, kernel_reason, seconds, dropped_samples, .. } = stats;
    tracing::info!("{kernel} mode: {kernel_reason}");
    note(format_args!(
        "{seconds:.2} s on {device} ({device_name}){}",
        rate(stats.samples_per_second)
    ));
    if *dropped_samples > 0 {
        say(format_args!("warning: {dropped_samples} samples were not finite, and count as black"));
    }
}

/// The end of that line. A run that found all its samples in a checkpoint has none.
fn rate(samples_per_second: f64) -> String {
    let units = [(1e6, " million"), (1e3, " thousand")];
    let (size, unit) =
        units.into_iter().find(|&(size, _)| samples_per_second >= size).unwrap_or((1.0, ""));
    if samples_per_second == 0.0 {
        String::new()
    } else {
        format!(", {:.1}{unit} samples a second", samples_per_second / size)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rate_has_a_unit_that_leaves_it_some_digits() {
        let said = [1.84e9, 999_000.0, 31_240.0, 12.34, 0.0]
            .map(|it| super::rate(it).replace(" samples a second", ""));
        assert_eq!(said, [", 1840.0 million", ", 999.0 thousand", ", 31.2 thousand", ", 12.3", ""]);
    }
}
