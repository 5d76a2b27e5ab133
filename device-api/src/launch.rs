//! Typed launches.

use std::marker::PhantomData;
use std::sync::Arc;

use kernel_std::abi::SpanUse;
use kernel_std::{Arg, RawKernel};

use crate::module::Code;
use crate::{Buffer, Queue, Result};

mod sealed {
    use super::{Arg, SpanUse};

    /// Arguments without their types.
    #[derive(Clone, Debug, Default)]
    pub struct Packed {
        pub(crate) bytes: Vec<Vec<u8>>,
        pub(crate) spans: Vec<SpanUse>,
    }

    impl Packed {
        pub(crate) fn push(&mut self, arg: &impl Arg) {
            self.bytes.push(bytemuck::bytes_of(arg).to_vec());
            arg.spans(&mut |span| self.spans.push(span));
        }
    }

    pub trait Pack {
        fn pack(&self) -> Packed;
    }

    pub trait Same<A>: Pack {}

    impl<A: Pack> Same<A> for A {}
}

use sealed::{Pack, Packed, Same};

/// The arguments of a kernel: a tuple of up to eight [`Arg`] values.
pub trait Args: Pack {}

/// Implemented only by the tuple `A`. As a bound, it gives a wrong argument a helpful compile error.
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{A}`, and was given `{Self}`",
    label = "these are not the kernel's arguments",
    note = "pass a tuple in the order of the kernel's parameters: `(a,)` for one, `()` for none",
    note = "an `Input<T>` is `buffer.input()`, an `Output<T>` is `buffer.output()`, and a `Plain<T>` is `Plain(value)`"
)]
pub trait Exactly<A>: Same<A> {}

impl<A: Args> Exactly<A> for A {}

/// Arguments of which a scheduler gives the first, and a renderer the rest.
pub trait HeadAndTail: Args {
    /// The type of the first argument.
    type Head: Arg;
    /// The types of the other arguments, as a tuple.
    type Tail: Args;
}

macro_rules! tuples {
    () => {
        impl Args for () {}
        impl Pack for () {
            fn pack(&self) -> Packed {
                Packed::default()
            }
        }
    };
    ($head:ident $(, $tail:ident)*) => {
        impl<$head: Arg $(, $tail: Arg)*> Args for ($head, $($tail,)*) {}

        impl<$head: Arg $(, $tail: Arg)*> HeadAndTail for ($head, $($tail,)*) {
            type Head = $head;
            type Tail = ($($tail,)*);
        }

        impl<$head: Arg $(, $tail: Arg)*> Pack for ($head, $($tail,)*) {
            #[allow(non_snake_case)]
            fn pack(&self) -> Packed {
                let ($head, $($tail,)*) = self;
                let mut packed = Packed::default();
                packed.push($head);
                $(packed.push($tail);)*
                packed
            }
        }

        tuples!($($tail),*);
    };
}

tuples!(A, B, C, D, E, F, G, H);

/// The number of indices in a launch: a `u32`, or a [counter](Size::counter) on the device.
#[derive(Clone, Copy, Debug)]
pub struct Size<'a>(pub(crate) Extent<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent<'a> {
    Fixed(u32),
    Counter { counters: &'a Buffer<u32>, index: u32, at_most: u32 },
}

impl<'a> Size<'a> {
    /// What a counter holds when the kernel starts, or `at_most` if that is less. The host does not
    /// wait to learn it. The kernel must leave that counter alone.
    pub fn counter(counters: &'a Buffer<u32>, index: u32, at_most: u32) -> Self {
        Self(Extent::Counter { counters, index, at_most })
    }
}

impl From<u32> for Size<'_> {
    fn from(count: u32) -> Self {
        Self(Extent::Fixed(count))
    }
}

/// A kernel with arguments of the right types, on its way to a [`Queue`].
#[derive(Debug)]
pub struct Launch<'a> {
    pub(crate) code: &'a Arc<Code>,
    pub(crate) size: Size<'a>,
    arguments: [&'a Packed; 2],
}

impl Launch<'_> {
    /// The most indices in one launch.
    pub const MAX_INDICES: u32 = 1 << 31;

    /// The kernel to run.
    pub fn kernel(&self) -> &'static RawKernel {
        self.code.kernel
    }

    /// The bytes of each argument.
    pub fn arguments(&self) -> impl Iterator<Item = &[u8]> {
        self.arguments.iter().flat_map(|packed| packed.bytes.iter().map(Vec::as_slice))
    }

    /// The launch's `tracing` span, at the trace level. A backend records in its `seconds` field
    /// how long the device took, and need not measure that if the span is disabled.
    pub fn trace_span(&self) -> tracing::Span {
        let (Extent::Fixed(indices) | Extent::Counter { at_most: indices, .. }) = self.size.0;
        tracing::trace_span!(
            "launch",
            kernel = self.kernel().name(),
            indices,
            seconds = tracing::field::Empty
        )
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = &SpanUse> {
        self.arguments.iter().flat_map(|packed| &packed.spans)
    }
}

/// A loaded kernel whose arguments are the tuple `A`.
#[derive(Clone, Debug)]
pub struct Function<A> {
    code: Arc<Code>,
    arguments: PhantomData<fn(A)>,
}

impl<A: Args> Function<A> {
    pub(crate) fn new(code: Arc<Code>) -> Self {
        Self { code, arguments: PhantomData }
    }

    /// Runs the kernel on the indices from 0 up to `size`.
    pub fn launch<'a>(
        &self,
        queue: &mut dyn Queue,
        size: impl Into<Size<'a>>,
        args: impl Exactly<A>,
    ) -> Result<()> {
        let arguments = [&args.pack(), &Packed::default()];
        queue.launch(&Launch { code: &self.code, size: size.into(), arguments })
    }

    /// Fixes all the arguments but the first, so that a scheduler can launch the kernel.
    pub fn bind(&self, tail: impl Exactly<A::Tail>) -> Bound<A::Head>
    where
        A: HeadAndTail,
    {
        Bound { code: self.code.clone(), tail: tail.pack(), head: PhantomData }
    }
}

/// A loaded kernel that lacks only its first argument.
#[derive(Clone, Debug)]
pub struct Bound<H> {
    code: Arc<Code>,
    tail: Packed,
    head: PhantomData<fn(H)>,
}

impl<H: Arg> Bound<H> {
    /// Runs the kernel on the indices from 0 up to `size`.
    pub fn launch<'a>(
        &self,
        queue: &mut dyn Queue,
        size: impl Into<Size<'a>>,
        head: H,
    ) -> Result<()> {
        let arguments = [&(head,).pack(), &self.tail];
        queue.launch(&Launch { code: &self.code, size: size.into(), arguments })
    }
}
