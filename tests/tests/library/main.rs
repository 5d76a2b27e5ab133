//! The library as a renderer or an editor uses it: edits, ray queries, and the hunt for a difference.

mod diagnosis;
mod edits;
mod frames;
mod owned;
mod random_edits;
mod rays;
mod spill;
mod wrapper;

use device_api::Device;
use libtest_mimic::{Arguments, Trial};

type Cases = &'static [(&'static str, fn(&dyn Device))];

/// Names each function after its module.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        &[$((concat!(module_path!(), "::", stringify!($case)), $case)),*]
    };
}
use cases;

fn main() -> std::process::ExitCode {
    let mut trials = vec![Trial::test("owned::a_struct_holds_a_device_and_its_users", || {
        owned::a_struct_holds_a_device_and_its_users();
        Ok(())
    })];
    let many = tests::devices().into_iter().filter(|device| device.name() == "cpu_many");
    for device in many.chain(tests::gpus()) {
        let live = [edits::CASES, random_edits::CASES, frames::CASES, spill::CASES].concat();
        for (name, case) in [diagnosis::CASES, rays::CASES, &live].concat() {
            trials.push(device.trial(name.trim_start_matches("library::"), case));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// What holds device memory may move between threads and be shared by them, and so may the errors.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    const fn error<T: std::error::Error + Send + Sync + 'static>() {}
    shared::<(kiln::Renderer, kiln::RayQueries, kiln::Runner, kiln::Film, kiln::Scene)>();
    shared::<(device_api::Buffer<f32>, device_api::Pipeline, device_api::Workspace)>();
    error::<kiln::Error>();
    error::<kiln::scene::Error>();
    error::<device_api::Error>();
};
