//! Checks that this machine's CPU gives the digests that every other machine gives.

use std::process::ExitCode;

fn main() -> kiln::Result<ExitCode> {
    let device = kiln::DeviceSpec::Cpu.open(None)?;
    let runs = kiln::pinned_parity(&*device)?;
    let mut exit_code = ExitCode::SUCCESS;
    for run in runs {
        if run.digest == run.expected {
            println!("{}  {}", run.digest, run.job);
        } else {
            println!("{}  {}, which should be {}", run.digest, run.job, run.expected);
            exit_code = ExitCode::FAILURE;
        }
    }
    Ok(exit_code)
}
