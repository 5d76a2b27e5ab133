//! The text of a PTX module, cut into its kernels.
//!
//! A driver compiles every entry of the module that it is given, one after another. So a device
//! hands it each kernel as a module of its own, and `kernel-builder` checks those same modules.
//! This crate is a part of those two, and may change in any release.
//!
//! ```
//! let module = ptx_text::Module::parse(
//!     ".version 7.0
//!      .global .b8 table[2] = {1, 2};
//!      .visible .entry A() { ret; }
//!      .visible .entry B() { mov.u64 %rd1, table; }",
//! );
//! let a = module.cut(module.entry("A").unwrap());
//! assert_eq!(a, ".version 7.0\n.visible .entry A() { ret; }\n");
//! assert!(module.cut(module.entry("B").unwrap()).contains("table[2]"));
//! ```
#![forbid(unsafe_code)]

mod signature;

use std::collections::BTreeSet;
use std::io::{self, Write};

use kernel_std::abi::{LAYOUT_MARK, REGISTERS_MARK};

/// Starts every comment that `kernel-std` leaves in an entry.
const MARK: &str = "// kiln ";

/// Starts a comment outside the items, with the name of a struct and those of its fields in order.
pub const STRUCT_MARK: &str = "// kiln struct ";

/// A declaration or a definition at the top level of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    text: String,
    name: String,
}

impl Item {
    fn new(text: String) -> Self {
        // The return value of a function comes before its name.
        let is_name = |word: &&str| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit());
        let name = words(&text).filter(is_name).find(|word| !word.starts_with("func_retval"));
        Self { name: name.unwrap_or_default().into(), text }
    }

    /// The item's source, with a newline after each line.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The symbol that it declares.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether a directive, such as `.extern`, stands before its name.
    pub fn is(&self, directive: &str) -> bool {
        words(&self.text).take_while(|word| *word != self.name).any(|word| word == directive)
    }

    /// In an entry, the hash of its arguments' layout.
    pub fn layout(&self) -> Option<u64> {
        self.mark(LAYOUT_MARK)?.parse().ok()
    }

    /// In an entry, the limit that it asks for on the registers of a thread.
    pub fn registers(&self) -> Option<u32> {
        self.mark(REGISTERS_MARK)?.parse().ok().filter(|&registers| registers > 0)
    }

    /// In an entry, its kernel's name after that of its module. Release 0.1.0 did not write this.
    pub fn path(&self) -> Option<&str> {
        self.mark("// kiln path ")
    }

    /// In an entry, its kernel's name.
    pub fn kernel_name(&self) -> &str {
        self.path().and_then(|path| path.rsplit("::").next()).unwrap_or(&self.name)
    }

    /// In an entry that gives each index a whole block, the threads of that block.
    pub fn block_threads(&self) -> Option<u32> {
        self.mark("// kiln block ")?.parse().ok()
    }

    fn mark<'a>(&'a self, mark: &'a str) -> Option<&'a str> {
        self.marks(mark).next()
    }

    fn marks<'a>(&'a self, mark: &'a str) -> impl Iterator<Item = &'a str> {
        self.text.lines().filter_map(move |line| line.strip_prefix(mark))
    }
}

/// A module as LLVM prints it, without indentation, blank lines, or comments other than the marks
/// of [`kernel!`](kernel_std::kernel).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    preamble: String,
    items: Vec<Item>,
    /// What follows each [`STRUCT_MARK`].
    structs: Vec<String>,
}

impl Module {
    /// Cuts text into items. Whether they are valid PTX is for an assembler to say.
    pub fn parse(text: &str) -> Self {
        let mut module = Self::default();
        let mut item = String::new();
        let mut depth = 0;
        for line in text.lines().map(str::trim) {
            let is_mark = line.starts_with(MARK);
            let line = match line.split_once("//") {
                Some((code, _)) if !is_mark => code.trim_end(),
                _ => line,
            };
            if [".version", ".target", ".address_size"].iter().any(|word| line.starts_with(word)) {
                module.preamble.extend([line, "\n"]);
            } else if let Some(names) = line.strip_prefix(STRUCT_MARK) {
                module.structs.push(names.into());
            } else if !line.is_empty() {
                item.extend([line, "\n"]);
                depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
                if depth == 0 && line.ends_with([';', '}']) {
                    let item = Item::new(std::mem::take(&mut item));
                    // LLVM declares an entry whose address is taken, as `kernel!` does to keep it.
                    if !(item.is(".entry") && line.ends_with(';')) {
                        module.items.push(item);
                    }
                }
            }
        }
        module
    }

    /// The directives that give the version and the target.
    pub fn preamble(&self) -> &str {
        &self.preamble
    }

    /// The declarations and definitions after the preamble, in order.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The items that are kernels: those with `.entry`.
    pub fn entries(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is(".entry"))
    }

    /// The kernel of this name.
    pub fn entry(&self, name: &str) -> Option<&Item> {
        self.entries().find(|entry| entry.name == name)
    }

    /// The symbols that some items use, directly or not, their own included. Each comes after those
    /// that it uses, in an order that does not depend on their names or their places.
    pub fn symbols_of<'a>(&'a self, roots: impl IntoIterator<Item = &'a Item>) -> Vec<&'a str> {
        let mut unseen = self.items.iter().map(Item::name).collect();
        let mut symbols = Vec::new();
        for root in roots {
            self.visit(&root.name, &mut unseen, &mut symbols);
        }
        symbols
    }

    fn visit<'a>(&'a self, word: &'a str, unseen: &mut BTreeSet<&'a str>, seen: &mut Vec<&'a str>) {
        if unseen.remove(word) {
            for item in self.items.iter().filter(|item| item.name == word) {
                let code = item.text.lines().filter(|line| !line.starts_with(MARK));
                code.flat_map(words).for_each(|used| self.visit(used, unseen, seen));
            }
            seen.push(word);
        }
    }

    /// A whole module that holds one entry and what it uses.
    pub fn cut(&self, entry: &Item) -> String {
        let symbols = self.symbols_of([entry]);
        let items = self.items.iter().filter(|item| symbols.contains(&item.name()));
        [self.preamble()].into_iter().chain(items.map(Item::text)).collect()
    }
}

/// Whether a character can be part of a name, a number, a directive or an opcode.
pub fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%' | '.')
}

/// The names, numbers, directives and opcodes of some PTX.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}

/// Compresses text with gzip, under a header that has no name, time or system.
pub fn compress(text: &str) -> io::Result<Vec<u8>> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(text.as_bytes())?;
    encoder.finish()
}

/// Undoes [`compress`].
pub fn decompress(gzip: &[u8]) -> io::Result<String> {
    io::read_to_string(flate2::read::GzDecoder::new(gzip))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "// made by LLVM
        .version 7.0
        .target sm_75
        .func (.param .b32 func_retval0) helper
        (
            .param .b32 helper_param_0
        )
        ;
        .global .align 4 .b8 table[4] = {1, 2, 3, 4};
        .global .align 4 .b8 table_2[4];

        .visible .entry A( // -- Begin function
            .param .u32 A_param_0
        )
        {
            // kiln layout 77
            // kiln registers 0
            { // callseq 0, 0
            call.uni (retval0), helper, (param0);
            } // callseq 0
        }
        .visible .entry AB()
        {
            // kiln registers 64
            ld.global.v2.b32 {%r1, %r2}, [table_2];
        }
        .func (.param .b32 func_retval0) helper(.param .b32 helper_param_0)
        {
            mov.b64 %rd1, table;
        }";

    #[test]
    fn a_kernel_takes_what_it_uses_and_no_more() {
        let module = Module::parse(TEXT);
        let names = |entry| {
            let cut = Module::parse(&module.cut(module.entry(entry).unwrap()));
            assert_eq!(cut.preamble(), ".version 7.0\n.target sm_75\n");
            cut.items().iter().map(Item::name).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(names("A"), "helper table A helper");
        assert_eq!(names("AB"), "table_2 AB");
        assert_eq!(module.entry("helper"), None);
    }

    #[test]
    fn marks_are_the_only_comments_kept() {
        let module = Module::parse(TEXT);
        let marks: Vec<_> = module.entries().map(|e| (e.layout(), e.registers())).collect();
        assert_eq!(marks, [(Some(77), None), (None, Some(64))]);
        assert_eq!(module.entry("A").unwrap().text().matches("//").count(), 2);
    }

    #[test]
    fn gzip_has_a_fixed_header_and_notices_a_cut() {
        let gzip = compress(TEXT).unwrap();
        assert_eq!(gzip[..10], [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 2, 255]);
        assert_eq!(decompress(&gzip).unwrap(), TEXT);
        assert!(decompress(&gzip[..gzip.len() - 1]).is_err());
    }
}
