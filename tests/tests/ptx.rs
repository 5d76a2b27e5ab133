//! What the PTX of a kernel must look like to be fast. No result would show it.
//!
//! The kernels that Kiln ships are held to rules that a new one cannot escape. The conformance suite's kernels
//! are small enough to count single instructions in.

use std::collections::BTreeMap;

use kernel_std::Ptx;
use ptx_text::{Item, Module, words};

/// A BVH traversal's stack and a graph's registers fit in this. Arguments or a path's state beside
/// them would not.
const MOST_STACK_BYTES: u32 = 768;

/// The same for a kernel that calls its lobes, and so keeps them and its job in memory.
const LOBES_STACK_BYTES: u32 = 1184 + size_of::<kernels_ptx::stages::JobArg>() as u32;

fn has_all_lobes(entry: &Item) -> bool {
    ["ALL_LOBES", "EXTENDED"].iter().any(|word| entry.name().contains(word))
}

fn parse(ptx: Ptx) -> Module {
    Module::parse(&ptx_text::decompress(ptx.gzip()).unwrap())
}

fn module() -> Module {
    parse(conformance_kernels::PTX)
}

/// Calls `check` on each shipped kernel, with the text of all that the driver compiles for it.
fn for_each_shipped(check: impl Fn(&Item, &str)) {
    let module = parse(kernels_ptx::PTX);
    assert!(module.entries().count() > 0);
    module.entries().for_each(|entry| check(entry, &module.cut(entry)));
}

fn count(text: &str, start: &str) -> usize {
    words(text).filter(|word| word.starts_with(start)).count()
}

/// The loads, stores and atomics whose address space the GPU must look up as it runs.
fn generic_accesses(text: &str) -> impl Iterator<Item = &str> {
    let is_access = |word: &&str| ["ld.", "st.", "atom."].iter().any(|it| word.starts_with(it));
    let spaces = [".global.", ".shared.", ".local.", ".param."];
    words(text).filter(is_access).filter(move |word| !spaces.iter().any(|it| word.contains(it)))
}

/// The opcodes of a kernel that start with one of these.
fn opcodes<'a>(module: &'a Module, kernel: &str, starts: &[&str]) -> Vec<&'a str> {
    let all = words(module.entry(kernel).unwrap().text());
    all.filter(|word| starts.iter().any(|start| word.starts_with(start))).collect()
}

#[test]
fn the_ptx_has_every_variant_of_every_kernel_with_the_hosts_layout_and_nothing_else() {
    let module = parse(kernels_ptx::PTX);
    let shipped = BTreeMap::from_iter(module.entries().map(|it| (it.name(), it.layout())));
    let declared = kernels_ptx::kernels().map(|kernel| (kernel.name(), Some(kernel.layout())));
    assert_eq!(shipped, BTreeMap::from_iter(declared));
    kernels_ptx::kernels().for_each(|kernel| assert_eq!(module.entry_of(kernel).err(), None));
}

#[test]
fn no_shipped_kernel_computes_in_f64_or_calls_through_a_pointer() {
    for_each_shipped(|entry, text| {
        let slow = |word: &&str| word.ends_with(".f64") || *word == ".callprototype";
        assert_eq!(words(text).find(slow), None, "{}", entry.name());
    });
}

/// A call keeps the scene's pointers on the stack. Only the graph interpreter is worth one, and the lobes
/// of a kernel that has them all, which the driver would take too long to compile inline.
#[test]
fn shipped_kernels_without_graphs_or_all_lobes_have_no_call_and_no_generic_access() {
    for_each_shipped(|entry, text| {
        let name = entry.name();
        if !name.contains("GRAPH") && !has_all_lobes(entry) {
            assert_eq!(count(text, "call"), 0, "{name}");
            assert_eq!(generic_accesses(text).next(), None, "{name}");
        }
    });
}

#[test]
fn shipped_kernels_keep_little_on_the_stack() {
    for_each_shipped(|entry, _| {
        // Its declaration is `__local_depot0[BYTES]`.
        let mut depot = words(entry.text()).skip_while(|word| !word.starts_with("__local_depot"));
        let bytes: u32 = depot.nth(1).map_or(0, |bytes| bytes.parse().unwrap());
        let most = if has_all_lobes(entry) { LOBES_STACK_BYTES } else { MOST_STACK_BYTES };
        assert!(bytes <= most, "{} has {bytes} bytes", entry.name());
    });
}

/// Only traversal votes. Without a limit, the driver gives it so many registers that occupancy falls.
#[test]
fn shipped_kernels_that_traverse_limit_their_registers_and_load_whole_vectors() {
    for_each_shipped(|entry, text| {
        if count(text, "vote.") > 0 {
            let limit = entry.registers().unwrap_or(0);
            assert!(text.contains(&format!(".maxnreg {limit}\n")), "{}", entry.name());
            let wide = |word: &str| word.starts_with("ld.") && word.contains(".v4.");
            assert!(words(text).any(wide), "{}", entry.name());
        }
    });
}

/// Gathering appends by block takes three barriers. More would be copies, at which a warp could part.
#[test]
fn shipped_kernels_have_barriers_only_to_gather_and_one_copy_of_them() {
    for_each_shipped(|entry, text| {
        let barriers = count(text, "barrier.sync");
        assert_eq!(
            barriers,
            if text.contains("kiln_gathered") { 3 } else { 0 },
            "{}",
            entry.name()
        );
    });
}

#[test]
fn no_access_is_generic_and_no_panic_calls_anything() {
    for entry in module().entries() {
        assert_eq!(generic_accesses(entry.text()).next(), None, "{}", entry.name());
        assert_eq!(count(entry.text(), "call"), 0, "{}", entry.name());
    }
}

/// A compiler that took the race for undefined would hand the stored word to the load.
#[test]
fn a_racing_word_is_loaded_once() {
    let [load, store] = ["ld.global.b32", "st.global.b32"];
    // The launch's counter, the word twice, the table and the result.
    let module = module();
    let found = opcodes(&module, "RACE", &[load, store]);
    assert!(found.len() == 5 && found.windows(3).any(|it| it == [store, load, load]), "{found:?}");
}

#[test]
fn a_vote_names_only_the_lanes_that_are_at_it() {
    let module = module();
    let votes = opcodes(&module, "VOTE_APART", &["activemask", "vote."]);
    assert!(
        !votes.is_empty()
            && votes.chunks(2).all(|it| it == ["activemask.b32", "vote.sync.ballot.b32"])
    );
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
