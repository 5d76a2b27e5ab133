//! Shader graphs and materials in jobs, and the files that jobs write back.

mod displace;
mod evaluate;
mod write_back;

use libtest_mimic::{Arguments, Trial};
use scene::graph::{Graph, Shader};

/// Tests that need no device, each under its function's name.
macro_rules! plain {
    ($($test:ident),* $(,)?) => {
        [$(libtest_mimic::Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}
use plain;

/// Tests that run on one of the CPU's variants, which give the same bits, and on each GPU.
macro_rules! on_devices {
    ($($test:ident),* $(,)?) => {{
        let devices = tests::devices().into_iter().filter(|device| {
            device.name() == "cpu_many" || device.kind() == device_api::DeviceKind::Gpu
        });
        devices.flat_map(|device| [$(device.trial(stringify!($test), $test)),*]).collect::<Vec<_>>()
    }};
}
use on_devices;

/// A graph that gives one of its inputs.
fn shader(output: &str) -> Shader {
    let mut graph = Graph::new();
    graph.set_output(output);
    Shader::new(graph).unwrap()
}

fn main() -> std::process::ExitCode {
    let trials: Vec<Trial> = [displace::trials(), evaluate::trials(), write_back::trials()]
        .into_iter()
        .flatten()
        .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
