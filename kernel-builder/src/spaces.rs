//! Tells the driver which of a kernel's accesses are to global memory.
//!
//! Rust's pointers have no address space, so LLVM prints a generic `ld` for every buffer. That is
//! slower than `ld.global`, and keeps the driver from moving it past accesses to the stack. But a
//! generic address is a global one unless the kernel itself made it from another space, with `cvta`.
//! So this follows the results of `cvta`, and marks every access that none of them can reach.

use std::collections::HashSet;

use ptx_text::words;

const SPACES: [&str; 5] = ["global", "local", "shared", "const", "param"];
/// The modifiers that stand before a space.
const ORDERINGS: [&str; 8] =
    ["volatile", "relaxed", "acquire", "release", "acq_rel", "cta", "gpu", "sys"];

struct Instruction<'a> {
    opcode: &'a str,
    results: Vec<&'a str>,
    /// The words of its address operand, which is in square brackets.
    address: Vec<&'a str>,
    sources: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    /// Reads a statement, past any labels, braces and guard.
    fn parse(statement: &'a str) -> Option<Self> {
        let is_prefix = |word: &&str| word.starts_with(['{', '}', '@']) || word.ends_with(':');
        let opcode = statement.split_whitespace().find(|word| !is_prefix(word))?;
        let (_, operands) = statement.split_once(opcode)?;
        let (results, address, sources) = match operands.split_once('[') {
            Some((results, rest)) => rest.split_once(']').map(|(at, rest)| (results, at, rest))?,
            None => {
                let end = if operands.trim_start().starts_with('{') { '}' } else { ',' };
                operands.split_once(end).map(|(results, sources)| (results, "", sources))?
            }
        };
        let [results, address, sources] = [results, address, sources].map(|s| words(s).collect());
        Some(Self { opcode, results, address, sources })
    }

    fn is(&self, operations: &[&str]) -> bool {
        self.opcode.split('.').next().is_some_and(|operation| operations.contains(&operation))
    }

    fn space(&self) -> Option<&'a str> {
        self.opcode.split('.').find(|modifier| SPACES.contains(modifier))
    }

    fn is_access(&self) -> bool {
        self.is(&["ld", "st", "atom", "red"])
    }
}

/// The registers that may hold an address outside global memory, or a part of one.
fn tainted<'a>(entry: &str, instructions: &[Instruction<'a>]) -> HashSet<&'a str> {
    let mut tainted = HashSet::from(["%SP"]);
    // Once such an address has been stored or passed on, the stack or a call may give it back.
    let mut escaped = false;
    loop {
        let before = (tainted.len(), escaped);
        for instruction in instructions {
            let any = |words: &[&str]| words.iter().any(|word| tainted.contains(word));
            let taints = if instruction.is_access() {
                escaped |= any(&instruction.sources);
                escaped
                    && match instruction.space() {
                        None => any(&instruction.address),
                        Some("param") => !instruction.address.iter().any(|word| {
                            word.strip_prefix(entry).is_some_and(|s| s.starts_with("_param_"))
                        }),
                        Some(space) => space != "global",
                    }
            } else if instruction.is(&["cvta"]) && instruction.space() != Some("global") {
                true
            } else {
                !instruction.is(&["setp"]) && any(&instruction.sources)
            };
            if taints {
                tainted.extend(&instruction.results);
            }
        }
        if before == (tainted.len(), escaped) {
            return tainted;
        }
    }
}

/// The text of an entry, with `.global` on each generic access that is sure to be global.
pub(crate) fn mark_global(entry: &str, text: &str) -> String {
    let code = text.lines().filter(|line| !line.starts_with("//"));
    let instructions: Vec<_> =
        code.flat_map(|line| line.split(';')).filter_map(Instruction::parse).collect();
    let tainted = tainted(entry, &instructions);
    let mark = |line: &str| {
        let access = Instruction::parse(line).filter(Instruction::is_access)?;
        if access.space().is_some() || access.address.iter().any(|word| tainted.contains(word)) {
            return None;
        }
        let mut parts: Vec<_> = access.opcode.split('.').collect();
        let orderings = parts[1..].iter().take_while(|part| ORDERINGS.contains(part)).count();
        parts.insert(1 + orderings, "global");
        Some(line.replacen(access.opcode, &parts.join("."), 1))
    };
    text.split_inclusive('\n').map(|line| mark(line).unwrap_or_else(|| line.into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A `?` in the text stands for a `.global` that must be added, and nothing else may change.
    fn check(text: &str) {
        assert_eq!(mark_global("K", &text.replace('?', "")), text.replace('?', ".global"));
    }

    #[test]
    fn accesses_to_buffers_and_tables_become_global() {
        check(
            "ld.param.b64 %rd1, [K_param_1+8];
            ld?.v2.b32 {%r1, %r2}, [%rd1+16];
            @%p1 st.volatile?.b32 [%rd1], %r1;
            atom?.add.u32 %r3, [%rd1], 1;
            cvta.global.u64 %rd2, table;
            ld?.b8 %rs1, [%rd2];
            ld.shared.u32 %r4, [%r3];",
        );
    }

    #[test]
    fn whatever_may_point_at_the_stack_stays_generic() {
        check(
            "$L0:
            ld.b32 %r1, [%rd5];
            cvta.local.u64 %rd1, %SPL;
            selp.b64 %rd3, %rd2, %rd1, %p1;
            { .reg .b32 tmp; mov.b64 {%r8, %r9}, %rd3; }
            mov.b64 %rd5, {%r8, %r9};
            st.b32 [%SP+4], %r1;
            mad.wide.u32 %rd6, %r1, 4, %rd2;
            ld?.b32 %r2, [%rd6];",
        );
    }

    #[test]
    fn an_address_of_the_stack_is_followed_through_memory_and_calls() {
        let loads = "ld.local.b64 %rd2, [%rd9];
            ld?.b32 %r1, [%rd2];
            ld.param.b64 %rd3, [retval0];
            ld?.b32 %r2, [%rd3];";
        check(loads);
        for escape in ["st.local.b64 [%rd9], %rd1;", "st.param.b64 [param0], %rd1;"] {
            check(&format!(
                "{}\nadd.u64 %rd1, %SP, 8;\n{escape}
                ld.param.b64 %rd4, [K_param_1];\nld?.b32 %r3, [%rd4];",
                loads.replace('?', "")
            ));
        }
    }
}
