//! Checks the kernels of a set against its PTX, and has the driver compile them side by side.

use std::sync::{Arc, Mutex, PoisonError};
use std::{io, ptr, thread};

use device_api::{Error, KernelSet, Result};
use kernel_std::{Ptx, RawKernel};
use ptx_text::Module;

use crate::driver::{Context, Function, Gpu, Route, Source};

/// The driver's compiler runs on the caller's stack, and is written for that of a main thread.
const COMPILER_STACK_BYTES: usize = 16 << 20;

/// This many lines of PTX take the driver over a second. Bytes would count tables, which take none.
const LARGE_LINES: usize = 7000;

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

/// Unpacks and parses some PTX, unless it was the last. That takes longer than the driver does to find its code.
pub(crate) fn parsed(ptx: Ptx) -> io::Result<Arc<Module>> {
    static LAST: Mutex<Option<(Ptx, Arc<Module>)>> = Mutex::new(None);
    let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, module)) = last().as_ref().filter(|it| ptr::eq(it.0.gzip(), ptx.gzip())) {
        return Ok(module.clone());
    }
    let module = Arc::new(Module::parse(&ptx_text::decompress(ptx.gzip())?));
    *last() = Some((ptx, module.clone()));
    Ok(module)
}

/// Each kernel as a module of its own.
fn sources(set: &KernelSet) -> Result<Vec<Source>> {
    let module = parsed(set.ptx());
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
        Ok(Source {
            kernel: kernel.name(),
            entry: entry.name().into(),
            text,
            route: Route::Direct,
            block_threads: entry.block_threads(),
        })
    };
    let mut sources = set.kernels().iter().map(source).collect::<Result<Vec<_>>>()?;
    let all_lines = sources.iter().map(|source| source.text.lines().count()).sum();
    for (source, kernel) in sources.iter_mut().zip(set.kernels()) {
        source.route = route(&source.text, set.is_brief(kernel), all_lines);
    }
    Ok(sources)
}

/// The linker takes a kernel with calls, which follows the calling convention as it is. It also takes a large
/// or a brief one, if the others of the set have much to compile meanwhile.
fn route(text: &str, is_brief: bool, all_lines: usize) -> Route {
    let lines = text.lines().count();
    let others = all_lines - lines;
    let gains = (is_brief || lines > LARGE_LINES) && others > lines / 2;
    if gains || others > 0 && text.contains(".func") { Route::Linker } else { Route::Direct }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_linker_takes_only_what_it_can_compile_beside_other_kernels() {
        let large = "\n".repeat(8000);
        assert_eq!(route(&large, false, 16_000), Route::Linker);
        assert_eq!(route(&large, false, 10_000), Route::Direct);
        assert_eq!(route(&large[..5000], false, 16_000), Route::Direct);
        assert_eq!(route(&large[..5000], true, 16_000), Route::Linker);
        assert_eq!(route(&large[..5000], true, 5100), Route::Direct);
        assert_eq!(route(".func", false, 100), Route::Linker);
        assert_eq!(route(".func", false, 1), Route::Direct);
    }
}
