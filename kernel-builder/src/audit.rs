//! Refuses PTX that would fail to load, or might give other bits than the CPU.

use std::collections::{HashMap, HashSet};

use ptx_text::{Item, Module, words};

use crate::{Error, Result};

/// `known` has the faults of functions that their PTX does not show, by symbol.
pub(crate) fn audit(package: &str, module: &Module, known: &HashMap<String, &str>) -> Result<()> {
    if module.entries().next().is_none() {
        let cause = "it has no kernel; declare one with kernel_std::kernel!".into();
        return Err(Error::Refused { symbol: package.into(), cause });
    }
    let mut paths = HashSet::new();
    let fault = |item: &Item| fault(item).or_else(|| Some(known.get(item.name())?.to_string()));
    for entry in module.entries() {
        let symbols = module.symbols_of([entry]);
        let mut used = module.items().iter().filter(|item| symbols.contains(&item.name()));
        let unmarked = || entry.layout().is_none().then(|| UNMARKED.into());
        let twice = entry.path().filter(|&path| !paths.insert(path));
        let twice =
            twice.map(|path| format!("two kernels are {path}; give each a module of its own"));
        if let Some(cause) = used.find_map(fault).or_else(unmarked).or(twice) {
            return Err(Error::Refused {
                symbol: format!("kernel {}", entry.kernel_name()),
                cause,
            });
        }
    }
    Ok(())
}

const UNMARKED: &str = "it has no layout mark; declare it with kernel_std::kernel!";

fn fault(item: &Item) -> Option<String> {
    if item.is(".extern") {
        return Some(format!(
            "it uses `{}`, which is not defined on a GPU; use kernel_std::math or plain Rust",
            item.name()
        ));
    }
    let opcode = words(item.text()).find(|word| is_inexact(word))?;
    Some(format!("the driver may fuse or approximate its `{opcode}`; use kernel_std::math"))
}

/// Whether an opcode leaves the driver or the card a choice of results.
fn is_inexact(opcode: &str) -> bool {
    let Some((operation, modifiers)) = opcode.split_once('.') else { return false };
    let has = |wanted: &[&str]| modifiers.split('.').any(|modifier| wanted.contains(&modifier));
    let is_float = has(&["f16", "f16x2", "bf16", "bf16x2", "f32", "f32x2", "f64"]);
    has(&["approx", "full", "ftz"])
        || match operation {
            "add" | "sub" | "mul" => is_float && !has(&["rn"]),
            "mad" => is_float,
            _ => false,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(globals: &str, body: &str) -> Result<(), String> {
        let text = format!("{globals}\n.visible .entry K()\n{{\n// kiln layout 1\n{body}\n}}");
        audit("kernels", &Module::parse(&text), &HashMap::new()).map_err(|error| error.to_string())
    }

    #[test]
    fn only_exactly_rounded_operations_pass() {
        for opcode in ["add.rn.f32", "fma.rn.f32", "div.rn.f32", "mad.lo.s32", "mul.wide.u32"] {
            assert_eq!(verdict("", &format!("{opcode} %r1, %r2, %r3;")), Ok(()));
        }
        for opcode in [
            "add.f32",
            "sub.f64",
            "mul.f16x2",
            "mad.rn.f32",
            "div.full.f32",
            "sqrt.approx.f32",
            "add.rn.ftz.f32",
        ] {
            let error = verdict("", &format!("{{ @%p1 {opcode} %r1, %r2; }}")).unwrap_err();
            assert!(error.contains("kernel K") && error.contains(opcode), "{error}");
        }
    }

    #[test]
    fn a_fault_in_what_a_kernel_calls_names_the_kernel() {
        let undefined = ".extern .func (.param .b32 func_retval0) sinf\n(\n.param .b32 x\n)\n;";
        let error = verdict(undefined, "call.uni (r), sinf, (p);").unwrap_err();
        assert!(error.starts_with("kernel K is refused: it uses `sinf`"), "{error}");
        let error = verdict(".func f()\n{\nmul.f32 a, b, c;\n}", "call f;").unwrap_err();
        assert!(error.contains("kernel K") && error.contains("mul.f32"), "{error}");
    }

    #[test]
    fn kernels_must_come_from_the_macro() {
        let error =
            |text| audit("kernels", &Module::parse(text), &HashMap::new()).unwrap_err().to_string();
        assert!(error(".version 7.0").contains("no kernel"));
        assert!(error(".visible .entry K() { ret; }").contains("no layout mark"));
        let twins = ".entry a()\n{\n// kiln layout 1\n// kiln path m::K\n}\n\
                     .entry b()\n{\n// kiln layout 1\n// kiln path m::K\n}";
        assert!(error(twins).starts_with("kernel K is refused: two kernels are m::K"));
    }
}
