//! Kernels before and after a device has loaded them.

use std::any::Any;
use std::sync::Arc;

use kernel_std::{Kernel, Ptx, RawKernel};

use crate::ledger::Ledger;
use crate::{Args, Error, Function, Result};

/// Kernels to load, and the PTX of their crate. A GPU compiles only those that are listed.
#[derive(Clone, Debug)]
pub struct KernelSet {
    ptx: Ptx,
    kernels: Vec<&'static RawKernel>,
    brief: Vec<&'static RawKernel>,
}

impl KernelSet {
    /// A set with no kernels yet.
    pub fn new(ptx: Ptx) -> Self {
        Self { ptx, kernels: Vec::new(), brief: Vec::new() }
    }

    /// Adds a kernel, unless the set has it.
    #[must_use]
    pub fn with<A>(mut self, kernel: &'static Kernel<A>) -> Self {
        if !self.kernels.iter().any(|other| std::ptr::eq(*other, kernel.raw())) {
            self.kernels.push(kernel.raw());
        }
        self
    }

    /// Adds a kernel that runs so briefly that a device may give up some of its speed to compile it sooner.
    #[doc(hidden)]
    #[must_use]
    pub fn with_brief<A>(mut self, kernel: &'static Kernel<A>) -> Self {
        self.brief.push(kernel.raw());
        self.with(kernel)
    }

    #[doc(hidden)]
    pub fn is_brief(&self, kernel: &RawKernel) -> bool {
        self.brief.iter().any(|brief| std::ptr::eq(*brief, kernel))
    }

    /// The code that a GPU loads the kernels from.
    pub fn ptx(&self) -> Ptx {
        self.ptx
    }

    /// The kernels, each once, in the order in which they were added.
    pub fn kernels(&self) -> &[&'static RawKernel] {
        &self.kernels
    }
}

/// One kernel on one device.
#[derive(Debug)]
pub(crate) struct Code {
    pub(crate) kernel: &'static RawKernel,
    pub(crate) handle: Box<dyn Any + Send + Sync>,
    pub(crate) ledger: Ledger,
}

/// Kernels that a device has loaded.
#[derive(Clone, Debug)]
pub struct Module(pub(crate) Vec<Arc<Code>>);

impl Module {
    /// One of the kernels, ready to launch. It outlives the module.
    pub fn function<A: Args>(&self, kernel: &'static Kernel<A>) -> Result<Function<A>> {
        // By address, not by name: only the very same static is sure to take these arguments.
        let code = self.0.iter().find(|code| std::ptr::eq(code.kernel, kernel.raw()));
        code.cloned().map(Function::new).ok_or_else(|| Error::BadKernel {
            kernel: kernel.raw().name(),
            cause: "it was not in the kernel set".into(),
        })
    }
}
