//! Shader graphs and materials in jobs, and the files that jobs write back.

mod write_back;

use libtest_mimic::{Arguments, Trial};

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

fn main() -> std::process::ExitCode {
    let trials: Vec<Trial> = write_back::trials();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
