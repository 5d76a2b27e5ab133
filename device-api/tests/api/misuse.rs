//! Misuse that must not compile, and what the compiler must say of it.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

/// What every case starts with. Its body follows.
const PRELUDE: &str = "
    #![allow(unused)]
    use device_api::{parity::Outputs, *};
    use kernel_std::*;
    kernel! {
        static SCALE = |grid, factor: f32, from: Input<f32>, to: Output<f32>| {
            grid.for_each(|i| to.set(i, factor * from[i as usize]));
        };
        static MEGA = |grid, slots: SlotsArg| {};
    }
    fn main() {}
    fn case(
        device: &dyn Device,
        queue: &mut dyn Queue,
        module: &Module,
        workspace: &mut Workspace,
        pipeline: &Pipeline,
        outputs: &mut Outputs,
    ) -> Result<()> {
        let scale = module.function(&SCALE)?;
        let a = Buffer::<f32>::zeroed(device, \"a\", 1)?;
        let b = Buffer::<f32>::zeroed(device, \"b\", 1)?;
        let words = Buffer::<u32>::zeroed(device, \"words\", 1)?;
        let tile = Tile::packed(0, 0, 1, 1, 1);
        let samples = || Samples::fresh(0..1);
";

/// A name, a body, and words of the error. The first has none: it shows that the prelude is sound.
const CASES: &[(&str, &str, &str)] = &[
    (
        "sound",
        "#[forbid(unsafe_code)] { scale.launch(queue, 1, (2.0, a.input(), b.output()))?; }",
        "",
    ),
    (
        "an_output_for_an_input",
        "scale.launch(queue, 1, (2.0, a.output(), b.output()))?;",
        "an `Input<T>` is `buffer.input()`",
    ),
    (
        "another_element_type",
        "scale.launch(queue, 1, (2.0, words.input(), b.output()))?;",
        "the kernel takes `(f32, ",
    ),
    ("a_missing_argument", "scale.launch(queue, 1, (a.input(), b.output()))?;", "pass a tuple"),
    ("a_wrong_tail", "scale.bind((a.input(),));", "the kernel takes"),
    (
        "a_host_slice_as_an_argument",
        "kernel! { static K = |grid, values: [f32; 4]| {}; }",
        "declare a buffer as `Input<T>` or `Output<T>`",
    ),
    (
        "a_pointer_as_plain_data",
        "kernel! { static K = |grid, value: Plain<&'static f32>| {}; }",
        "Pod",
    ),
    ("a_buffer_of_pointers", "Buffer::<String>::zeroed(device, \"s\", 1)?;", "Pod"),
    (
        "padding_among_arguments",
        "arguments! { struct PairArg => Pair { count: u32, values: Input<f32> } }",
        "the fields of `PairArg` leave padding",
    ),
    (
        "writing_to_an_input",
        "kernel! { static K = |grid, values: Input<f32>| { values[0] = 1.0; }; }",
        "cannot assign",
    ),
    (
        "keeping_a_view_past_its_launch",
        "fn keep(_: &'static [f32]) {} kernel! { static K = |grid, values: Input<f32>| { keep(values); }; }",
        "must outlive `'static`",
    ),
    (
        "two_loops_on_one_grid",
        "kernel! { static K = |grid, n: u32| { grid.for_each(drop); grid.for_each(drop); }; }",
        "use of moved value",
    ),
    (
        "a_barrier_in_divergent_code",
        "kernel! { static K = |grid, n: u32| {
             grid.for_each_block::<0>(|block| { block.each(|_| { block.each(drop); }); });
         }; }",
        "cannot borrow `*block`",
    ),
    (
        "state_that_the_threads_of_a_block_would_share",
        "kernel! { static K = |grid, n: u32| {
             grid.for_each_block::<0>(|block| { let mut sum = 0; block.each(|_| sum += 1); });
         }; }",
        "captured variable in a `Fn` closure",
    ),
    (
        "foreign_memory_without_unsafe",
        "Buffer::<u8>::from_foreign(device, \"f\", 1, 1, ())?;",
        "requires unsafe",
    ),
    (
        "a_mega_kernel_as_a_stage",
        "Stage::draining(QueueId(1), module.function(&MEGA)?.bind(()));",
        "expected `Bound<WaveArg>`",
    ),
    (
        "two_tasks_on_one_workspace",
        "let first = Task::render(workspace, pipeline, &a, tile, samples());
         let second = Task::render(workspace, pipeline, &b, tile, samples());
         device.task(first, &mut ())?;",
        "cannot borrow `*workspace` as mutable more than once",
    ),
    (
        "a_region_of_a_freed_buffer",
        "let region = a.region(0, 1)?; drop(a); queue.zero(region)?;",
        "cannot move out of `a` because it is borrowed",
    ),
    ("raw_ptx_without_unsafe", "Ptx::from_gzip(&[]);", "requires unsafe"),
    ("a_view_without_unsafe", "a.input().view();", "requires unsafe"),
    ("ptx_that_nothing_built", "include_ptx!(\"kernels\");", "call `kernel_builder::build`"),
    (
        "a_launch_made_by_hand",
        "fn forge(launch: Launch) -> Launch { Launch { size: 9.into(), ..launch } }",
        "private",
    ),
];

#[test]
#[ignore = "runs cargo"]
fn misuse_does_not_compile_and_the_error_says_why() {
    let api = Path::new(env!("CARGO_MANIFEST_DIR"));
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("misuse");
    fs::create_dir_all(&project).unwrap();
    let mut manifest = format!(
        "[package]\nname = 'misuse'\nedition = '2024'\n[workspace]\n[dependencies]\n\
         device-api.path = {api:?}\nkernel-std.path = {:?}\n",
        api.with_file_name("kernel-std")
    );
    for (name, body, _) in CASES {
        writeln!(manifest, "[[bin]]\nname = '{name}'\npath = '{name}.rs'").unwrap();
        fs::write(project.join(format!("{name}.rs")), format!("{PRELUDE}{body}\nOk(()) }}"))
            .unwrap();
    }
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    fs::copy(api.with_file_name("Cargo.lock"), project.join("Cargo.lock")).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--offline", "--bins", "--keep-going", "--message-format=json"]);
    let output = cargo.arg("--target-dir=target").current_dir(&project).output().unwrap();
    let messages: Vec<serde_json::Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().flatten().collect();
    let mut wrong = String::new();
    for (name, _, words) in CASES {
        let own = || messages.iter().filter(|message| message["target"]["name"] == *name);
        let compiled = own().any(|message| message["reason"] == "compiler-artifact");
        let said: String =
            own().filter_map(|message| message["message"]["rendered"].as_str()).collect();
        if compiled != words.is_empty() || !said.contains(words) {
            writeln!(wrong, "{name} should say \"{words}\", and says:\n{said}").unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}{}", String::from_utf8_lossy(&output.stderr));
}
