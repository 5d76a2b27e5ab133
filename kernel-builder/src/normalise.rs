//! Rewrites a module in a form that depends on its code alone.
//!
//! The compiler's symbols hold hashes of paths and versions, their order follows those hashes, and
//! its labels count functions in that order. So symbols and labels are numbered by first use.

use std::collections::HashMap;

use ptx_text::{Item, Module, is_word_char};

/// The starts of the names that LLVM numbers across a module, and that are local to a function.
const LOCAL_NAMES: [&str; 3] = ["$L", "__local_depot", "prototype_"];

/// What stands between the head of a function and its body.
const BODY: &str = "\n{\n";

/// The module's text with its symbols and labels renumbered, unused items dropped and entries tuned.
pub(crate) fn normalise(module: &Module) -> String {
    let mut entries: Vec<_> = module.entries().map(|it| (entry_name(module, it), it)).collect();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let symbols = module.symbols_of(entries.iter().map(|&(_, entry)| entry));
    let items: Vec<_> = symbols
        .iter()
        .flat_map(|&symbol| module.items().iter().filter(move |item| item.name() == symbol))
        .filter(|item| !item.is(".func") || item.text().contains(BODY))
        .collect();

    let mut names = HashMap::new();
    for item in items.iter().filter(|item| !item.is(".entry") && !item.is(".shared")) {
        let kind = if item.is(".func") { "function" } else { "data" };
        names.insert(item.name(), format!("${kind}_{}", names.len()));
    }
    names.extend(entries.into_iter().map(|(name, entry)| (entry.name(), name)));
    let mut text = module.preamble().to_owned();
    // Which functions LLVM gives a prototype depends on its order, so all get a new one.
    for function in items.iter().filter(|item| item.is(".func")) {
        text.extend(rename(function, &names).split(BODY).take(1).chain([";\n"]));
    }
    text.extend(items.into_iter().map(|item| match rename(item, &names) {
        text if item.is(".entry") => tune(item, &names[item.name()], &text),
        text => text,
    }));
    text
}

/// Its kernel's name, or its whole path if another kernel has that name too.
fn entry_name(module: &Module, entry: &Item) -> String {
    let namesakes = module.entries().filter(|other| other.kernel_name() == entry.kernel_name());
    match entry.path() {
        Some(path) if namesakes.count() > 1 => path.replace("r#", "").replace("::", "$"),
        _ => entry.kernel_name().into(),
    }
}

fn rename(item: &Item, names: &HashMap<&str, String>) -> String {
    let mut locals = HashMap::new();
    let mut text = String::new();
    for piece in item.text().split_inclusive(|c| !is_word_char(c)) {
        let word = piece.trim_end_matches(|c| !is_word_char(c));
        let parameter = word.strip_prefix(item.name()).filter(|rest| rest.starts_with("_param_"));
        if let Some(name) = names.get(word) {
            text += name;
        } else if let Some((name, parameter)) = names.get(item.name()).zip(parameter) {
            text.extend([name, parameter]);
        } else if let Some(start) = LOCAL_NAMES.iter().find(|start| word.starts_with(**start)) {
            let next = locals.len();
            text += &format!("{start}{}", locals.entry(word).or_insert(next));
        } else {
            text += word;
        }
        text += &piece[word.len()..];
    }
    text
}

/// Makes an entry visible, marks its accesses to global memory as such, and adds its `.maxnreg` directive.
fn tune(item: &Item, name: &str, text: &str) -> String {
    let visible = if item.is(".visible") { "" } else { ".visible " };
    let text = visible.to_owned() + &crate::spaces::mark_global(name, text);
    match item.registers() {
        Some(registers) => text.replacen(BODY, &format!("\n.maxnreg {registers}{BODY}"), 1),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_order_and_unused_items_leave_no_trace() {
        let text = |hash: &str, number: u32, swap: bool| {
            let a = format!(
                ".visible .entry A()\n{{\n// kiln registers 40\ncall _ZN1f{hash};\n\
                 $L__BB{number}_7:\nbra $L__BB{number}_7;\n}}\n"
            );
            let b = ".visible .entry B()\n{\n// kiln registers 0\n}\n";
            let prototyped = format!(".func _ZN1f{hash}\n(.param .b32 p)\n;\n{b}");
            let (first, second) = if swap { (&*prototyped, &*a) } else { (&*a, b) };
            normalise(&Module::parse(&format!(
                ".version 7.0\n.global .b8 unused_{hash}[1];\n.global .b8 anon_$_{hash}[1];\n\
                 .func _ZN1f{hash}(.param .b32 _ZN1f{hash}_param_0)\n\
                 {{\nld.b8 %r1, [anon_$_{hash}+0];\n}}\n{first}{second}"
            )))
        };
        let wanted = ".version 7.0\n.func $function_1(.param .b32 $function_1_param_0);\n\
            .global .b8 $data_0[1];\n\
            .func $function_1(.param .b32 $function_1_param_0)\n{\nld.b8 %r1, [$data_0+0];\n}\n\
            .visible .entry A()\n.maxnreg 40\n{\n// kiln registers 40\ncall $function_1;\n\
            $L0:\nbra $L0;\n}\n.visible .entry B()\n{\n// kiln registers 0\n}\n";
        assert_eq!(text("h12", 0, false), wanted);
        assert_eq!(text("hfe", 5, true), wanted);
    }
}
