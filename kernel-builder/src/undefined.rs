//! Gives a value to the registers that LLVM leaves undefined, such as the payload of a `None`.
//!
//! LLVM only writes a comment there. The driver then takes such a register to hold whatever it held
//! before, so keeps it alive from the kernel's start and around every loop, and spills others for it.

const MARK: &str = "// implicit-def: ";

/// The text with a move of zero in place of each of those comments.
pub(crate) fn define(ptx: &str) -> String {
    let line = |line: &str| match line.trim().strip_prefix(MARK).and_then(kind_of) {
        Some((kind, register)) => format!("mov.{kind} {register}, 0;\n"),
        None => format!("{line}\n"),
    };
    ptx.lines().map(line).collect()
}

fn kind_of(register: &str) -> Option<(&str, &str)> {
    let kind = match register.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "%p" => "pred",
        "%rs" => "b16",
        "%r" => "b32",
        "%rd" => "b64",
        _ => return None,
    };
    Some((kind, register))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_register_gets_its_own_move() {
        let text = "  // implicit-def: %r12\n  // implicit-def: %p3\nret;\n// implicit-def: %rd4\n";
        assert_eq!(define(text), "mov.b32 %r12, 0;\nmov.pred %p3, 0;\nret;\nmov.b64 %rd4, 0;\n");
    }
}
