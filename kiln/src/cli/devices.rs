//! `kiln devices`.

use std::process::ExitCode;

use indicatif::HumanBytes;
use kiln::Result;
use serde_json::json;

use crate::terminal::print;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let listed = kiln::list_devices();
    let devices = listed.iter().flatten();
    let problems = listed.iter().filter_map(|entry| entry.clone().err());
    let problems = problems.map(|error| kiln::Error::Device(error).to_string());
    if args.json {
        let devices = devices.map(|device| {
            json!({ "id": device.id, "name": device.name, "threads": device.threads, "memory_bytes": device.memory_bytes })
        });
        print(format_args!(
            "{:#}",
            json!({ "devices": devices.collect::<Vec<_>>(), "problems": problems.collect::<Vec<_>>() })
        ))?;
    } else {
        for device in devices {
            let memory = device
                .memory_bytes
                .map(|bytes| format!(", {}", HumanBytes(bytes)))
                .unwrap_or_default();
            print(format_args!("{:8}{}{memory}", device.id, device.name))?;
        }
        problems.into_iter().try_for_each(print)?;
    }
    Ok(ExitCode::SUCCESS)
}
