//! Has NVIDIA's assembler compile each kernel, as a driver would. It needs no GPU.

use ptx_text::Module;

use crate::{Error, Result, tool};

const INSTALL: &str = "`pip install nvidia-cuda-nvcc` has it; put it on the PATH, or set PTXAS";

/// The registers and local memory that each thread of a kernel uses on sm_90.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The kernel's name.
    pub kernel: String,
    /// The number of 32-bit registers, which limits the occupancy.
    pub registers: u32,
    /// Bytes of local memory, spills included.
    pub stack_bytes: u32,
    /// Bytes that its instructions spill from registers to local memory.
    pub spill_store_bytes: u32,
    /// Bytes that its instructions load back from spills.
    pub spill_load_bytes: u32,
}

/// Runs `ptxas` on each kernel of a module, cut out as a device cuts it.
pub fn assemble(text: &str) -> Result<Vec<Usage>> {
    let module = Module::parse(text);
    let folder = tempfile::tempdir().map_err(Error::file(&std::env::temp_dir()))?;
    let usage = |entry: &ptx_text::Item| {
        let source = folder.path().join(format!("{}.ptx", entry.name()));
        std::fs::write(&source, module.cut(entry)).map_err(Error::file(&source))?;
        let mut ptxas = tool::command("PTXAS", "ptxas");
        ptxas.args(["-v", "-arch=sm_90", "-o"]).arg(source.with_extension("cubin")).arg(&source);
        let what = format!("assembling kernel {}", entry.name());
        let output = tool::run(&mut ptxas, &what, INSTALL)?.stderr;
        read_usage(entry.name(), &output).ok_or(Error::Tool { what, output })
    };
    module.entries().map(usage).collect()
}

/// The figures are the largest among the kernel and the functions that it calls.
fn read_usage(kernel: &str, log: &str) -> Option<Usage> {
    let figure = |unit: &str| {
        let number = |(at, _)| log[..at].split_whitespace().next_back()?.parse::<u32>().ok();
        log.match_indices(unit).filter_map(number).max()
    };
    Some(Usage {
        kernel: kernel.into(),
        registers: figure(" registers")?,
        stack_bytes: figure(" bytes stack frame")?.max(figure(" bytes cumulative").unwrap_or(0)),
        spill_store_bytes: figure(" bytes spill stores")?,
        spill_load_bytes: figure(" bytes spill loads")?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_figures_come_from_the_log() {
        let log = "ptxas info    : Function properties for K\n    \
            96 bytes stack frame, 12 bytes spill stores, 20 bytes spill loads\n\
            ptxas info    : Used 64 registers, used 1 barriers, 104 bytes cumulative stack size";
        let usage = read_usage("K", log).unwrap();
        assert_eq!((usage.registers, usage.stack_bytes), (64, 104));
        assert_eq!((usage.spill_store_bytes, usage.spill_load_bytes), (12, 20));
        assert_eq!(read_usage("K", ""), None);
    }
}
