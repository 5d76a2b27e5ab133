//! Runs the command on kernel crates outside this workspace.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A kernel with a table, a call, and an array on the stack that the call writes.
const GOOD: &str = "#![no_std]
static TABLE: [u32; 5] = [2, 3, 5, 7, 11];

#[inline(never)]
fn fill(values: &mut [u32], seed: u32) {
    for (i, value) in values.iter_mut().enumerate() {
        *value = TABLE[(i + seed as usize) % 5];
    }
}

kernel_std::kernel! {
    pub static PRIMES = |grid, primes: kernel_std::Output<u32>, nothing: kernel_std::Plain<()>| {
        let () = nothing;
        grid.for_each(|i| {
            let mut values = [0; 40];
            fill(&mut values[..i as usize % 40], i);
            primes.set(i, values[primes.get(i) as usize]);
        });
    };
}";

struct Project(TempDir);

impl Project {
    fn new(version: &str, source: &str) -> Self {
        Self::named("outside", version, source)
    }

    /// Projects that are built at the same time need names of their own.
    fn named(name: &str, version: &str, source: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        let kernel_std = Path::new(env!("CARGO_MANIFEST_DIR")).join("../kernel-std");
        let manifest = format!(
            "[package]\nname = '{name}'\nversion = '{version}'\nedition = '2024'\n\
             metadata.kiln.ptx = 'outside.ptx.gz'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
             [dependencies]\nkernel-std.path = {kernel_std:?}"
        );
        fs::write(project.path("Cargo.toml"), manifest).unwrap();
        fs::write(project.path("lib.rs"), source).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kernel-builder"));
        // The workspace's own folder, so that `core` is compiled once.
        command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
        command.args(arguments).current_dir(self.0.path());
        command
    }

    fn run(&self, arguments: &[&str]) -> Result<String, String> {
        finish(&mut self.command(arguments))
    }

    fn stored(&self) -> Vec<u8> {
        fs::read(self.path("outside.ptx.gz")).unwrap()
    }
}

fn finish(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[track_caller]
fn assert_fails(result: Result<String, String>, words: &str) {
    assert!(result.as_ref().is_err_and(|error| error.contains(words)), "{result:?}");
}

#[test]
#[ignore = "needs rust-src and ptxas"]
fn a_crate_is_built_checked_and_refused() {
    let project = Project::new("1.0.0", GOOD);
    assert_fails(project.run(&["--check"]), "outside.ptx.gz is stale");
    let table = project.run(&["--ptxas"]).unwrap();
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert!(row[0] == "PRIMES" && row[2].parse::<u32>().unwrap() >= 160, "{table}");
    project.run(&["--check", "-p", "outside"]).unwrap();
    let stored = project.stored();
    let text = ptx_text::decompress(&stored).unwrap();
    assert!(text.contains("$data_0") && text.contains("$function_1"), "{text}");
    assert!(!text.contains("PRIMES_param_2"), "an argument of no size has a parameter");

    // Another path and another version change every hash of the compiler's.
    let moved = Project::new("2.0.0", GOOD);
    moved.run(&[]).unwrap();
    assert_eq!(moved.stored(), stored);

    let undefined = GOOD.replace("i as usize % 40", "unsafe { elsewhere() }")
        + "unsafe extern \"C\" { fn elsewhere() -> usize; }";
    let rough =
        GOOD.replace("#![no_std]", "#![no_std]\n#![feature(asm_experimental_arch)]").replace(
            "let () = nothing;",
            "unsafe { core::arch::asm!(\"sin.approx.f32 {0}, {0};\", inout(reg32) 1f32 => _) };",
        );
    for (source, arguments, words) in [
        (GOOD.replace("11", "13"), &["--check"][..], "is stale"),
        (GOOD.replace("#![no_std]", ""), &[], "outside needs std"),
        (GOOD.replace("fill(&", "fil(&"), &[], "cannot find function `fil`"),
        (undefined, &[], "kernel PRIMES is refused: it uses `elsewhere`"),
        (rough, &[], "sin.approx.f32"),
    ] {
        fs::write(project.path("lib.rs"), source).unwrap();
        assert_fails(project.run(arguments), words);
        assert_eq!(project.stored(), stored);
    }
}

#[test]
#[ignore = "needs rust-src"]
fn a_wide_record_is_neither_copied_by_bytes_nor_kept_on_the_stack() {
    let source = "#![no_std]
        use kernel_std::{Input, Output, math::*};
        kernel_std::kernel! {
            pub static COPY = |grid, from: Input<[Vec4; 5]>, to: Output<[Vec4; 5]>| {
                grid.for_each(|i| to.set(i, from[i as usize]));
            };
            pub static LOOP = |grid, from: Input<[Vec4; 5]>, to: Output<Vec4>| {
                grid.for_each(|i| {
                    let record = from[i as usize];
                    let mut sum = Vec4::ONE;
                    for k in 0..3 {
                        let Vec4 { x, y, z, w } = record[k] + sum;
                        sum = vec4(pow(x, y), pow(y, z), pow(z, w), pow(w, x));
                    }
                    to.set(i, sum);
                });
            };
        }";
    let project = Project::named("wide", "1.0.0", source);
    project.run(&[]).unwrap();
    let text = ptx_text::decompress(&project.stored()).unwrap();
    assert!(!text.contains("global.b8") && !text.contains(".local"), "{text}");
}

#[test]
#[ignore = "needs rust-src"]
fn float_operations_that_differ_on_a_gpu_are_refused() {
    let source = |expression: &str| {
        format!(
            "#![no_std]
            #[inline(never)]
            fn apply(a: f32, b: f32) -> f32 {{ {expression} }}
            kernel_std::kernel! {{
                pub static K = |grid, x: kernel_std::Output<f32>| {{
                    grid.for_each(|i| x.set(i, apply(x.get(i), x.get(i + 1))));
                }};
            }}"
        )
    };
    let project = Project::named("floats", "1.0.0", "");
    let build = |expression| {
        fs::write(project.path("lib.rs"), source(expression)).unwrap();
        project.run(&[])
    };
    for (expression, words) in [
        ("a % b", "kernel K is refused: its `%`"),
        ("(f64::from(a) % 0.1) as f32 + b", "kernel K is refused: its `%`"),
        ("a.max(b)", "kernel K is refused: its `min` or `max`"),
        ("a.min(0.0) * b", "kernel K is refused: its `min` or `max`"),
        ("(a as u128 >> 70) as u32 as f32 + b", "is refused"),
        ("(a as i128 >> 70) as u32 as f32 + b", "is refused"),
        ("(u128::from(a.to_bits()) << (b as u32 % 99)) as f32", "is refused"),
        ("(i128::from(a.to_bits() as i32) << (b as u32 % 99)) as f32", "is refused"),
    ] {
        assert_fails(build(expression), words);
    }
    build("a.max(0.0) + b.min(1.0)").unwrap();
    let manifest = fs::read_to_string(project.path("Cargo.toml")).unwrap();
    let lenient = manifest.replace("[lib]", "metadata.kiln.allow-min-max = true\n[lib]");
    fs::write(project.path("Cargo.toml"), lenient).unwrap();
    build("a.max(b)").unwrap();
}

#[test]
#[ignore = "needs rust-src"]
fn a_crate_may_use_another_that_has_kernels_of_the_same_names() {
    let inner = Project::named("inner", "1.0.0", &GOOD.replace("fn fill", "pub fn fill"));
    let source = "#![no_std]
        #![forbid(unsafe_code)]
        kernel_std::kernel! {
            pub static PRIMES = |grid, primes: kernel_std::Output<u32>| {
                grid.for_each(|i| {
                    let mut values = [0];
                    inner::fill(&mut values, i);
                    primes.set(i, values[0]);
                });
            };
        }";
    let outer = Project::named("outer", "1.0.0", source);
    let manifest = fs::read_to_string(outer.path("Cargo.toml")).unwrap();
    fs::write(outer.path("Cargo.toml"), format!("{manifest}\ninner.path = {:?}", inner.0.path()))
        .unwrap();
    outer.run(&[]).unwrap();
    let module = ptx_text::Module::parse(&ptx_text::decompress(&outer.stored()).unwrap());
    let entries: Vec<_> =
        module.entries().map(|entry| (entry.name(), entry.path().unwrap())).collect();
    assert_eq!(entries, [("inner$PRIMES", "inner::PRIMES"), ("outer$PRIMES", "outer::PRIMES")]);
}

#[test]
#[ignore = "needs rust-src"]
fn the_order_of_fields_is_recorded_at_any_depth() {
    let source = "#![no_std]
        use kernel_std::bytemuck::{Pod, Zeroable};
        const LAMPS: usize = 3;
        #[derive(Clone, Copy)] #[repr(C)] pub struct Lamp { pub size: f32, pub power: f32 }
        #[derive(Clone, Copy)] #[repr(C)] pub struct Room { lamps: [Lamp; LAMPS], count: u32 }
        unsafe impl Zeroable for Room {}
        unsafe impl Pod for Room {}
        kernel_std::kernel! {
            pub static K = |grid, rooms: kernel_std::Input<Room>| { let _ = (grid, rooms); };
        }";
    let project = Project::named("rooms", "1.0.0", source);
    project.run(&[]).unwrap();
    let text = ptx_text::decompress(&project.stored()).unwrap();
    let wanted = ["struct Lamp size power\n", "struct Room lamps count\n"];
    assert!(wanted.iter().all(|mark| text.contains(mark)), "{text}");
}

#[test]
fn an_unknown_package_is_named() {
    assert_fails(Project::new("1.0.0", GOOD).run(&["-p", "other"]), "no package named other");
}

#[cfg(unix)]
#[test]
fn a_missing_rust_src_says_how_to_get_it() {
    // As a compiler, `echo` gives a sysroot that holds nothing.
    let result = finish(Project::new("1.0.0", GOOD).command(&[]).env("RUSTC", "echo"));
    assert_fails(result, "rustup component add rust-src");
}
