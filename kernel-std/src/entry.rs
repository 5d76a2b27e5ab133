//! The entry macro, and what passes between a backend and an entry.

use bytemuck::{Pod, Zeroable};

use crate::arg::mix_layout;

/// Starts the comment in a PTX entry that gives the hash of its arguments' layout, in decimal.
pub const LAYOUT_MARK: &str = "// kiln layout ";

/// Starts the comment in a PTX entry that gives its limit on registers, or 0.
pub const REGISTERS_MARK: &str = "// kiln registers ";

/// The first parameter of every PTX entry. Blocks are one-dimensional and whole warps, and a grid
/// of any size covers all the indices.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LaunchHeader {
    /// The number of indices, at most 2³¹; with a `counter`, the most that there may be.
    pub count: u32,
    /// What the kernel writes to `breadcrumb`.
    pub tag: u32,
    /// The device address of a `u32` that gives the number of indices, or 0.
    pub counter: u64,
    /// The device address of a `u32` of this launch's own, zero at its start, from which warps
    /// draw work.
    pub cursor: u64,
    /// The device address of a `u32` in mapped host memory, or 0. A fault takes the device's
    /// memory with it, and this still tells which launch was running.
    pub breadcrumb: u64,
}

/// One hash for a list of layout numbers.
pub const fn layout_of(parts: &[u64]) -> u64 {
    let mut hash = size_of::<LaunchHeader>() as u64;
    let mut i = 0;
    while i < parts.len() {
        hash = mix_layout(hash, parts[i]);
        i += 1;
    }
    // Positive as an `i64` too, so that every printer agrees on its digits.
    hash >> 1
}

#[cfg(not(target_arch = "nvptx64"))]
pub use host::{Kernel, Ptx, RawKernel};

#[cfg(not(target_arch = "nvptx64"))]
mod host {
    use core::fmt::Write;
    use core::marker::PhantomData;
    use std::string::String;

    use crate::abi::CpuBlock;

    /// A kernel whose arguments are the tuple `A`. [`kernel!`](crate::kernel) makes one.
    #[derive(Debug)]
    pub struct Kernel<A>(RawKernel, PhantomData<fn(A)>);

    impl<A> Kernel<A> {
        /// # Safety
        ///
        /// `cpu` must read its arguments as `A`, and `layout` must be the hash of `A`.
        #[doc(hidden)]
        pub const unsafe fn new(
            [name, path]: [&'static str; 2],
            [layout, names]: [u64; 2],
            describe: fn(&mut dyn Write),
            cpu: unsafe fn(CpuBlock),
        ) -> Self {
            Self(RawKernel { name, path, layout, names, describe, cpu }, PhantomData)
        }

        /// The kernel without the types of its arguments.
        pub const fn raw(&self) -> &RawKernel {
            &self.0
        }
    }

    /// The PTX of a kernel crate, as `kernel-builder` writes it: text, compressed with gzip.
    #[derive(Clone, Copy)]
    pub struct Ptx(&'static [u8]);

    impl Ptx {
        /// No PTX, for kernels that run on the CPU alone.
        pub const NONE: Self = Self(&[]);

        /// # Safety
        ///
        /// Each entry must have been built from the kernel of its name that it is loaded with. A
        /// device checks the layout and the names of the arguments, and cannot check the code.
        pub const unsafe fn from_gzip(bytes: &'static [u8]) -> Self {
            Self(bytes)
        }

        /// The compressed text.
        pub const fn gzip(self) -> &'static [u8] {
            self.0
        }
    }

    impl core::fmt::Debug for Ptx {
        fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
            write!(f, "Ptx({} bytes)", self.0.len())
        }
    }

    /// A kernel as a backend sees it.
    #[derive(Debug)]
    pub struct RawKernel {
        name: &'static str,
        path: &'static str,
        layout: u64,
        names: u64,
        describe: fn(&mut dyn Write),
        cpu: unsafe fn(CpuBlock),
    }

    impl RawKernel {
        /// The name of its static. It is also that of its PTX entry, unless another kernel there has it.
        pub const fn name(&self) -> &'static str {
            self.name
        }

        /// Its name after that of its module, by which it is found in PTX.
        pub const fn path(&self) -> &'static str {
            self.path
        }

        /// The hash of the names of its parameters and of their fields.
        #[doc(hidden)]
        pub const fn names(&self) -> u64 {
            self.names
        }

        /// The plain data of its arguments, zeroed, as `{:#?}` writes it.
        #[doc(hidden)]
        pub fn describe(&self) -> String {
            let mut text = String::new();
            (self.describe)(&mut text);
            text
        }

        /// The hash of its arguments' layout on the host.
        pub const fn layout(&self) -> u64 {
            self.layout
        }

        /// Runs some of a launch's indices on this thread.
        ///
        /// # Safety
        ///
        /// The block must hold this kernel's arguments, whose spans must be host memory that meets
        /// the terms of [`Arg::view`](crate::Arg::view) until this returns.
        pub unsafe fn run_on_cpu(&self, block: CpuBlock) {
            // SAFETY: these are the terms of the entry.
            unsafe { (self.cpu)(block) }
        }
    }
}

/// The [`Ptx`] of the kernel package of this name, which `kernel_builder::build` has compiled in the
/// build script of the crate that uses this.
#[cfg(not(target_arch = "nvptx64"))]
#[macro_export]
macro_rules! include_ptx {
    ($package:literal) => {{
        const GZIP: &[u8] = include_bytes!(env!(
            concat!("KILN_PTX_", $package),
            concat!(
                "no PTX was built for the package `",
                $package,
                "`; call `kernel_builder::build` on its folder in build.rs"
            )
        ));
        // SAFETY: the build script has just made the file of that package's kernels.
        unsafe { $crate::Ptx::from_gzip(GZIP) }
    }};
}

/// Declares kernels: a [`Kernel`] static on the host, and an entry of the same name in PTX.
///
/// The first parameter is the [`Grid`](crate::Grid). The others are declared as [`Arg`](crate::Arg)
/// types and seen in the body as their views. `#[registers(N)]`, after the doc comment, limits the
/// registers of a GPU thread, so that more threads run at once. `#[suffix("_FAST")]`, after that, is
/// added to the kernel's name, for macros that declare several of one body. The crate's front page has an example.
///
/// A crate's PTX also holds the kernels of the crates that it uses. Kernels in different modules may
/// share a name.
#[cfg_attr(target_arch = "nvptx64", allow_internal_unstable(abi_ptx, asm_experimental_arch))]
#[macro_export]
macro_rules! kernel {
    ($(
        $(#[doc = $doc:expr])*
        $(#[registers($registers:expr)])?
        $(#[suffix($suffix:expr)])?
        $vis:vis static $name:ident = |$grid:ident $(, $arg:ident: $type:ty)+ $(,)?| $body:block;
    )*) => {$(
        $(#[doc = $doc])*
        #[cfg(not(target_arch = "nvptx64"))]
        $vis static $name: $crate::Kernel<($($type,)+)> = {
            #[inline(always)]
            #[allow(clippy::too_many_arguments)]
            fn body($grid: $crate::Grid $(, $arg: <$type as $crate::Arg>::View<'_>)+) $body

            unsafe fn cpu(block: $crate::abi::CpuBlock) {
                let mut bytes = block.arguments.iter();
                $(let $arg: $type =
                    $crate::bytemuck::pod_read_unaligned(bytes.next().expect("an argument is missing"));)+
                // SAFETY: the caller of `run_on_cpu` vouches for the spans.
                $(let $arg = unsafe { $crate::Arg::view($arg) };)+
                $crate::abi::enter(&block, #[inline(always)] move |grid| body(grid $(, $arg)+));
            }

            // An item of this name would hide the caller's own from the body.
            let describe = |text: &mut dyn ::core::fmt::Write| $crate::describe_arguments!(text: $($type),+);
            let name = concat!(stringify!($name) $(, $suffix)?);
            let path = concat!(module_path!(), "::", stringify!($name) $(, $suffix)?);
            let hashes = $crate::hash_arguments!($($arg: $type),+);
            // SAFETY: `cpu` and the hashes come from the same list of types as the tuple.
            unsafe { $crate::Kernel::new([name, path], hashes, describe, cpu) }
        };

        $(#[doc = $doc])*
        #[cfg(target_arch = "nvptx64")]
        #[allow(non_snake_case)]
        $vis unsafe extern "ptx-kernel" fn $name(header: $crate::abi::LaunchHeader $(, $arg: $type)+) {
            #[inline(always)]
            fn body($grid: $crate::Grid $(, $arg: <$type as $crate::Arg>::View<'_>)+) $body

            // The symbol stays mangled, so that it cannot collide. This keeps the entry in the module,
            // and `kernel-builder` names it after its path.
            #[used]
            static KILN_ENTRY: unsafe extern "ptx-kernel" fn($crate::abi::LaunchHeader $(, $type)+) = $name;
            const KILN_HASHES: [u64; 2] = $crate::hash_arguments!($($arg: $type),+);
            // SAFETY: two comments. The backend made the header, and checked the spans before the launch.
            unsafe {
                ::core::arch::asm!(
                    concat!("// kiln path ", module_path!(), "::", stringify!($name) $(, $suffix)?),
                    "// kiln names {}",
                    const KILN_HASHES[1],
                    options(nomem, nostack),
                );
                let grid = $crate::abi::enter::<{ KILN_HASHES[0] }, { 0 $(+ $registers)? }>(header);
                body(grid $(, $crate::Arg::view($arg))+);
            }
        }
    )*};
}

/// The hash of the layout of some parameters, and that of their names.
#[doc(hidden)]
#[macro_export]
macro_rules! hash_arguments {
    ($($arg:ident: $type:ty),+) => {[
        $crate::abi::layout_of(&[$(<$type as $crate::Arg>::LAYOUT),+]),
        $crate::abi::layout_of(&[
            $($crate::internal::hash_name(stringify!($arg)), <$type as $crate::Arg>::NAMES),+
        ]),
    ]};
}
