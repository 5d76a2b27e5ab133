//! Checks the kernels of a set against its PTX, and has the driver compile them side by side.

use std::sync::Arc;
use std::thread;

use device_api::{Error, KernelSet, Result};
use kernel_std::RawKernel;
use ptx_text::Module;

use crate::driver::{Context, Function, Gpu, Route, Source};

/// The driver's compiler runs on the caller's stack, and is written for that of a main thread.
const COMPILER_STACK_BYTES: usize = 16 << 20;

/// A function for each kernel of the set, in order.
pub(crate) fn load(context: &Arc<Context>, gpu: &Gpu, set: &KernelSet) -> Result<Vec<Function>> {
    let span = tracing::debug_span!("load", device = gpu.info.id, kernels = set.kernels().len());
    let _entered = span.enter();
    let sources = sources(set)?;
    thread::scope(|scope| {
        let spawn = |source: Source| {
            let span = tracing::debug_span!(parent: &span, "compile", kernel = source.kernel);
            let compile = move || span.in_scope(|| Function::compile(context, gpu, source));
            let thread = thread::Builder::new().stack_size(COMPILER_STACK_BYTES);
            thread.spawn_scoped(scope, compile).map_err(|error| Error::Driver {
                call: "starting a thread",
                code: error.raw_os_error().unwrap_or(0),
                cause: error.to_string(),
            })
        };
        let threads: Vec<_> = sources.into_iter().map(spawn).collect();
        threads
            .into_iter()
            .map(|thread| thread?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// Each kernel as a module of its own.
fn sources(set: &KernelSet) -> Result<Vec<Source>> {
    let module = ptx_text::decompress(set.ptx().gzip()).map(|text| Module::parse(&text));
    let source = |kernel: &&'static RawKernel| {
        let refuse = |cause: &str| Error::BadKernel {
            kernel: kernel.name(),
            cause: format!("{cause}; build the PTX with kernel-builder"),
        };
        let module = module.as_ref().map_err(|error| match set.ptx().gzip() {
            [] => refuse("its set has no PTX"),
            _ => refuse(&format!("its PTX is damaged ({error})")),
        })?;
        let entry = module.entry_of(kernel).map_err(|cause| refuse(&cause))?;
        let text = module.cut(entry);
        // Kernels with calls are the large ones, and follow the calling convention as it is.
        let is_large = set.kernels().len() > 1 && text.contains(".func");
        Ok(Source {
            kernel: kernel.name(),
            entry: entry.name().into(),
            text,
            route: if is_large { Route::Linker } else { Route::Direct },
            block_threads: entry.block_threads(),
        })
    };
    set.kernels().iter().map(source).collect()
}
