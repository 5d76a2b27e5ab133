//! What the command prints. Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use kiln::{Error, Result, Stats};
use tracing::Level;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::outlet::STDERR;

/// Prints a line for people. If nobody is listening, or the reader has stalled, the job goes on.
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
        say(scene::printable(&sentences.join("; ")));
    } else {
        let _ = error.print();
    }
    ExitCode::from(error.exit_code() as u8)
}

pub fn start_log(verbosity: u8) {
    let level =
        [Level::WARN, Level::INFO, Level::DEBUG, Level::TRACE][usize::from(verbosity.min(3))];
    let log = tracing_subscriber::fmt().with_writer(|| Log).with_target(false).without_time();
    log.with_max_level(level).with_span_events(FmtSpan::CLOSE).init();
}

/// Says what a job did.
pub fn summarise(stats: &Stats) {
    let Stats { device, device_name, kernel, kernel_reason, seconds, dropped_samples, .. } = stats;
    let millions = stats.samples_per_second / 1e6;
    say(format_args!(
        "{seconds:.2} s on {device} ({device_name}), {millions:.1} million samples a second; {kernel} mode: {kernel_reason}"
    ));
    if *dropped_samples > 0 {
        say(format_args!("warning: {dropped_samples} samples were not finite, and count as black"));
    }
}
