//! What the PTX of a kernel must look like to be fast. No result would show it.

use ptx_text::{Module, words};

fn module() -> Module {
    Module::parse(&ptx_text::decompress(conformance_kernels::PTX.gzip()).unwrap())
}

/// The opcodes of a kernel that start with one of these.
fn opcodes<'a>(module: &'a Module, kernel: &str, starts: &[&str]) -> Vec<&'a str> {
    let all = words(module.entry(kernel).unwrap().text());
    all.filter(|word| starts.iter().any(|start| word.starts_with(start))).collect()
}

#[test]
fn no_access_is_generic_and_no_panic_calls_anything() {
    let module = module();
    for entry in module.entries() {
        for opcode in opcodes(&module, entry.name(), &["ld.", "st.", "atom.", "call"]) {
            let spaces = [".global.", ".shared.", ".local.", "ld.param."];
            assert!(spaces.iter().any(|s| opcode.contains(s)), "{opcode} in {}", entry.name());
        }
    }
}

#[test]
fn aligned_records_move_whole_and_arguments_stay_off_the_stack() {
    let module = module();
    let vectors = opcodes(&module, "SCALE", &["ld.global.v", "st.global.v"]);
    assert_eq!(vectors, ["ld.global.v4.b32", "st.global.v4.b32"]);
    for kernel in ["SCALE", "START", "SETTLE", "SUM"] {
        assert_eq!(opcodes(&module, kernel, &[".local"]), [""; 0], "{kernel}");
    }
}

#[test]
fn the_lanes_of_a_warp_meet_at_one_copy_of_each_barrier_and_vote() {
    let module = module();
    for kernel in ["GATHER", "ROUTE", "START", "SETTLE"] {
        assert_eq!(opcodes(&module, kernel, &["barrier.sync"]).len(), 3, "{kernel}");
        assert_eq!(opcodes(&module, kernel, &["match.", "shfl."]).len(), 2, "{kernel}");
    }
    assert_eq!(opcodes(&module, "DRIVE", &["vote."]).len(), 2);
}

#[test]
fn only_kernels_that_ask_get_shared_memory_or_a_limit_on_registers() {
    let module = module();
    let has = |kernel, text| module.cut(module.entry(kernel).unwrap()).contains(text);
    assert!(has("ROUTE", ".shared .align 4 .b32 kiln_gathered[64];") && !has("PUSH", ".shared"));
    assert!(has("DRIVE", ".maxnreg 32\n") && !has("PUSH", ".maxnreg"));
}
