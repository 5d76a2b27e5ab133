//! Finds the entry of a kernel, and checks that it takes the arguments that the host will pass.

use kernel_std::RawKernel;

use crate::{Item, Module};

/// The name of a struct, and then those of its fields in order.
type Struct<'a> = Vec<&'a str>;

impl Module {
    /// The entry that was built from a kernel, or why there is none.
    pub fn entry_of(&self, kernel: &RawKernel) -> Result<&Item, String> {
        let namesakes = || self.entries().filter(|entry| entry.kernel_name() == kernel.name());
        let path = kernel.path();
        let Some(entry) = namesakes().find(|entry| entry.path().is_none_or(|it| it == path)) else {
            let other = namesakes().find_map(Item::path);
            let other = other.map(|other| format!(", which has {other} and no {path}"));
            return Err(format!("it is not in the PTX{}", other.unwrap_or_default()));
        };
        if entry.layout() != Some(kernel.layout()) {
            return Err("its arguments are laid out differently in the PTX".into());
        }
        if entry.mark("// kiln names ").is_some_and(|hash| hash.parse() != Ok(kernel.names())) {
            return Err("its arguments have other names or another order in the PTX".into());
        }
        match structs(&kernel.describe()).into_iter().find(|it| self.has_reordered(it)) {
            Some(it) => Err(format!("the fields of `{}` have another order in the PTX", it[0])),
            None => Ok(entry),
        }
    }

    /// Other names altogether are no proof, since a `Debug` that is written by hand may print any.
    fn has_reordered(&self, host: &Struct) -> bool {
        let is_like = |built: &Struct| {
            built[0] == host[0]
                && built.len() == host.len()
                && host.iter().all(|it| built.contains(it))
        };
        let built = self.structs.iter().map(|line| line.split(' ').collect());
        let alike: Vec<Struct> = built.filter(is_like).collect();
        !alike.is_empty() && !alike.contains(host)
    }
}

/// The structs in what `{:#?}` has written.
fn structs(text: &str) -> Vec<Struct<'_>> {
    let mut open: Vec<Struct> = Vec::new();
    let mut closed = Vec::new();
    for line in text.lines().map(str::trim) {
        let mut value = line;
        if let (Some((field, rest)), Some(fields)) = (line.split_once(": "), open.last_mut()) {
            fields.push(field);
            value = rest;
        }
        if let Some(name) = value.strip_suffix(" {") {
            open.push(vec![name]);
        } else if line.starts_with('}') {
            closed.extend(open.pop());
        }
    }
    closed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structs_are_found_inside_arrays_and_other_structs() {
        let text = "Outer {\n  lamps: [\n    Lamp {\n      power: 0.0,\n      size: 0.0,\n    },\n  ],\n  count: 0,\n}";
        assert_eq!(structs(text), [["Lamp", "power", "size"], ["Outer", "lamps", "count"]]);
    }
}
