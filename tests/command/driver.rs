//! The command on a stand-in driver that fails. No kernel runs here.

use std::collections::BTreeSet;

use cuda_stand_in::{Log, StandIn};

use crate::support::Folder;

const JOBS: [&str; 2] = [
    "render card.gltf --size 8 --samples 1 --env-color 0,0,0 --kernel mega",
    "bake card.gltf --size 8 --samples 1 --env-color 0,0,0 --object Card --pass ao",
];

/// The exit code, what was said, and the driver's log. A failure must leave the old output.
fn run(job: &str, settings: &str) -> (Option<i32>, String, Log) {
    let folder = Folder::with_card();
    let stand_in = StandIn::new().unwrap();
    folder.write("out.exr", "an older picture");
    let mut command = folder.command(&format!("{job} -o out.exr"));
    stand_in.prepare(&mut command, settings).unwrap();
    let output = command.output().unwrap();
    let log = stand_in.log().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(log.complaints, [""; 0], "{job} with `{settings}`");
    assert_eq!(folder.read("out.exr") != b"an older picture", output.status.success(), "{said}");
    (output.status.code(), said, log)
}

fn a_failure_of_any_function_is_exit_4(job: &str) {
    let job = format!("{job} --device cuda");
    let (code, said, clean) = run(&job, "");
    assert_eq!((code, clean.leaks), (Some(0), 0), "{said}");
    // Nobody waits to hear that a release failed, and a plan can do without the free memory.
    let excused = ["Free", "Destroy", "Unload", "Release", "cuMemGetInfo"];
    let functions: BTreeSet<_> = clean.calls.iter().collect();
    for function in functions.iter().filter(|name| !excused.iter().any(|it| name.contains(it))) {
        let (code, said, log) = run(&job, &format!("fail={function}"));
        assert_eq!((code, log.leaks), (Some(4), 0), "{function}: {said}");
        assert!(said.lines().count() == 1 && said.contains("CUDA error 999"), "{function}: {said}");
    }
}

#[test]
fn a_failure_of_any_function_ends_a_render() {
    a_failure_of_any_function_is_exit_4(JOBS[0]);
}

#[test]
fn a_failure_of_any_function_ends_a_bake() {
    a_failure_of_any_function_is_exit_4(JOBS[1]);
}

#[test]
fn a_gpu_that_cannot_be_opened_is_explained_in_the_words_of_cuda() {
    for (settings, words) in [
        ("fail=cuInit code=34", "no CUDA driver: the library is the toolkit's stub"),
        ("gpus=0", "the CUDA driver found no device; check nvidia-smi and CUDA_VISIBLE_DEVICES"),
        ("version=10020", "the CUDA driver is too old: it offers CUDA 10.2 and 11.0 is needed"),
        ("gpus=1", "there is no CUDA device 1: the driver lists 1"),
    ] {
        let (code, said, _) = run(&format!("{} --device cuda:1", JOBS[0]), settings);
        assert!(code == Some(4) && said.starts_with(&format!("error: {words}")), "{said}");
    }
}

#[test]
fn auto_says_why_it_takes_the_cpu_where_a_driver_fails() {
    for (code, words) in [(34, "stub"), (803, "kernel module"), (804, "compatibility"), (100, "")] {
        let (exit, said, _) = run(JOBS[0], &format!("fail=cuInit code={code}"));
        assert!(exit == Some(0) && said.contains(words) && said.contains("on cpu"), "{said}");
        assert_eq!(said.contains("passing over a GPU"), code != 100, "{said}");
    }
}

#[test]
fn a_full_gpu_is_exit_5() {
    for call in
        ["cuDevicePrimaryCtxRetain", "cuMemAlloc_v2", "cuModuleLoadDataEx", "cuLaunchKernel"]
    {
        let job = format!("{} --device cuda", JOBS[0]);
        let (code, said, log) = run(&job, &format!("fail={call} code=2"));
        assert!(
            code == Some(5) && said.contains("out of device memory") && log.leaks == 0,
            "{said}"
        );
    }
}

#[test]
fn a_fault_among_several_devices_names_the_kernel_and_the_checkpoint() {
    let job = format!("{} --device cuda:0,cuda:1,cpu --checkpoint saved", JOBS[0]);
    let (code, said, _) = run(&job, "gpus=2 trap=MEGA");
    let words = ["stopped on cuda:", "kernel MEGA failed", "so far is in saved"];
    assert!(code == Some(4) && words.iter().all(|word| said.contains(word)), "{said}");
}

#[test]
fn a_dry_run_allocates_nothing_on_the_gpu() {
    let folder = Folder::with_card();
    let stand_in = StandIn::new().unwrap();
    folder.write("sky.json", r#"{ "version": 1, "output": "@direction" }"#);
    let mut command =
        folder.command("render card.gltf -o out.exr --env sky.json --device cuda --dry-run");
    stand_in.prepare(&mut command, "").unwrap();
    let output = command.output().unwrap();
    let log = stand_in.log().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("reserve"), "{output:?}");
    assert_eq!(["cuMemAlloc_v2", "cuModuleLoadDataEx"].map(|name| log.count(name)), [0; 2]);
}

#[test]
fn a_gpus_plan_does_not_grow_with_the_samples_in_auto_mode() {
    let folder = Folder::with_card();
    let stand_in = StandIn::new().unwrap();
    for job in ["render card.gltf", "bake card.gltf --object Card --pass diffuse"] {
        for (size, mode) in [(4, "mega"), (256, "split")] {
            let [few, many] = [1, 1 << 20].map(|samples| {
                let flags =
                    format!("--size {size} --samples {samples} --device cuda --dry-run --json");
                let mut command = folder.command(&format!("{job} -o out.exr {flags}"));
                stand_in.prepare(&mut command, "").unwrap();
                let plan: serde_json::Value =
                    serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
                plan["devices"].to_string()
            });
            assert!(few == many && few.contains(mode), "{few}{many}");
        }
    }
}
