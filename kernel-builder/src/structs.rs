//! Lists the order of each struct's fields, so that a device can tell when the host's has changed.
//!
//! Which structs are among a kernel's arguments is not known here, so it lists all that could be.

use std::collections::BTreeSet;

use ptx_text::STRUCT_MARK;

/// A line for each struct that may be plain data, from what `-Zprint-type-sizes` has printed.
pub(crate) fn marks(printed: &str) -> String {
    let types = printed.split("print-type-size type: `").skip(1);
    types.filter_map(mark).collect::<BTreeSet<_>>().into_iter().collect()
}

fn mark(printed: &str) -> Option<String> {
    let (path, _) = printed.split_once('`')?;
    // Anything but a field, such as padding or a variant, rules out plain data. So does a lifetime.
    let field = |line| str::strip_prefix(line, "print-type-size     field `.")?.split('`').next();
    let fields: Vec<_> = printed.lines().skip(1).map(field).collect::<Option<_>>()?;
    let is_own = !path.starts_with("core::") && !path.contains(['\'', '{', '&']);
    let has_order = fields.len() > 1 && !fields.contains(&"0");
    let name = path.split('<').next()?.rsplit("::").next()?;
    let mark = format!("{STRUCT_MARK}{name} {}\n", fields.join(" "));
    (is_own && has_order && mark.is_ascii()).then_some(mark)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_may_be_plain_data_is_listed_once() {
        let printed = |path: &str, second: &str| {
            format!(
                "print-type-size type: `{path}`: 8 bytes, alignment: 4 bytes\n\
                 print-type-size     field `.y`: 4 bytes\nprint-type-size     {second}: 4 bytes\n"
            )
        };
        let all = [
            printed("a::Pair<b::C>", "field `.x`"),
            printed("a::Pair<u32>", "field `.x`"),
            printed("a::Padded", "end padding"),
            printed("a::View<'_>", "field `.x`"),
            printed("core::ops::Range<u32>", "field `.x`"),
        ];
        assert_eq!(marks(&all.concat()), "// kiln struct Pair y x\n");
    }
}
