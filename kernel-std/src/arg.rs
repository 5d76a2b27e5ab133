//! Kernel arguments: plain data on the host, slices and cells inside a kernel.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::Cells;

/// A value that the host can pass to a kernel. [`arguments!`](crate::arguments) makes a struct of them.
///
/// # Safety
///
/// [`view`](Arg::view) may touch only memory that [`spans`](Arg::spans) reports, and may let a
/// kernel write only where it reports a write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a kernel",
    note = "declare a buffer as `Input<T>` or `Output<T>`, and other plain data as `Plain<T>`",
    note = "`kernel_std::arguments!` makes one argument of several"
)]
pub unsafe trait Arg: Pod {
    /// What the kernel sees.
    type View<'a>: Copy;

    /// A hash of the sizes, alignments and offsets, compared between the host and the PTX.
    const LAYOUT: u64;

    /// A hash of the names of its fields in their order, which is compared likewise.
    #[doc(hidden)]
    const NAMES: u64 = 0;

    /// Writes the plain data in its fields, zeroed, as `{:#?}` does.
    #[doc(hidden)]
    fn describe(_text: &mut dyn core::fmt::Write) {}

    /// Turns the argument into what the kernel sees.
    ///
    /// # Safety
    ///
    /// For `'a`, every span must be aligned, live memory of the device that runs the caller, and
    /// nothing may write to one that is reported as only read.
    unsafe fn view<'a>(self) -> Self::View<'a>;

    /// Reports the memory that the argument names.
    fn spans(&self, _visit: &mut dyn FnMut(SpanUse)) {}
}

/// A run of elements in a device's memory. It proves nothing: a launch checks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    /// The device address of the first element.
    pub address: u64,
    /// The number of elements.
    pub len: u32,
    /// The number of the allocation that holds them.
    pub allocation: u32,
}

/// A span and what a kernel may do with it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SpanUse {
    /// Where.
    pub span: Span,
    /// The size of an element.
    pub element_bytes: usize,
    /// The alignment of an element.
    pub alignment: usize,
    /// Whether the kernel may write there.
    pub written: bool,
}

/// Folds one more number into a layout hash (FNV-1a, a word at a time).
pub const fn mix_layout(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x0100_0000_01b3).rotate_left(17)
}

const fn type_layout<T>(kind: u64) -> u64 {
    mix_layout(mix_layout(mix_layout(0, kind), size_of::<T>() as u64), align_of::<T>() as u64)
}

macro_rules! buffer_argument {
    ($(#[$doc:meta])* $name:ident, $view:ty, $written:literal, $make:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[repr(transparent)]
        pub struct $name<T>(Span, PhantomData<T>);

        // SAFETY: a transparent wrapper of a `Span`, which is `Zeroable`.
        unsafe impl<T> Zeroable for $name<T> {}
        // SAFETY: a transparent wrapper of a `Span`, which is `Pod`.
        unsafe impl<T: Pod> Pod for $name<T> {}

        impl<T> From<Span> for $name<T> {
            fn from(span: Span) -> Self {
                Self(span, PhantomData)
            }
        }

        impl<T> Default for $name<T> {
            /// No elements, and no buffer behind them.
            fn default() -> Self {
                Span { address: align_of::<T>() as u64, len: 0, allocation: 0 }.into()
            }
        }

        // SAFETY: the view covers exactly the span that is reported, with the same access.
        unsafe impl<T: Pod> Arg for $name<T> {
            type View<'a> = $view;

            const LAYOUT: u64 = type_layout::<T>(1 + $written as u64);

            #[inline(always)]
            unsafe fn view<'a>(self) -> Self::View<'a> {
                // Unless it is opaque, LLVM reads it with its neighbour, and then checks every index in 64 bits.
                let len = crate::opaque::opaque(self.0.len);
                // SAFETY: the caller vouches for the span, and any bytes are a valid `T`.
                unsafe { $make(self.0.address as _, len as _) }
            }

            fn spans(&self, visit: &mut dyn FnMut(SpanUse)) {
                let element_bytes = size_of::<T>();
                let alignment = align_of::<T>();
                visit(SpanUse { span: self.0, element_bytes, alignment, written: $written });
            }
        }
    };
}

buffer_argument! {
    /// A buffer that a kernel reads, as `&[T]`.
    Input, &'a [T], false, core::slice::from_raw_parts::<T>
}

buffer_argument! {
    /// A buffer that a kernel reads and writes, as [`Cells`].
    Output, Cells<'a, T>, true, Cells::from_raw_parts
}

/// Plain data passed by value. The kernel sees the `T`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Plain<T>(pub T);

// SAFETY: the view touches no memory.
unsafe impl<T: Pod> Arg for Plain<T> {
    type View<'a> = T;

    const LAYOUT: u64 = type_layout::<T>(0);

    #[inline(always)]
    unsafe fn view<'a>(self) -> Self::View<'a> {
        self.0
    }
}

macro_rules! scalar_arguments {
    ($($scalar:ty),*) => {$(
        // SAFETY: the view touches no memory.
        unsafe impl Arg for $scalar {
            type View<'a> = Self;

            const LAYOUT: u64 = type_layout::<Self>(0);

            #[inline(always)]
            unsafe fn view<'a>(self) -> Self::View<'a> {
                self
            }
        }
    )*};
}

scalar_arguments!(u32, i32, f32, u64, i64);

/// Declares a struct of [`Arg`] fields, and the struct of their views that a kernel sees.
///
/// The fields must leave no padding: buffers take 16 bytes and are aligned to 8.
///
/// ```
/// kernel_std::arguments! {
///     /// A grey picture.
///     pub struct PictureArg => Picture {
///         /// Row by row.
///         pub values: kernel_std::Input<f32>,
///         /// Values in a row.
///         pub width: u32,
///         /// Rows.
///         pub height: u32,
///     }
/// }
/// let picture = Picture { values: &[0.25, 0.5], width: 2, height: 1 };
/// assert_eq!(picture.values[1], 0.5);
/// ```
#[macro_export]
macro_rules! arguments {
    (
        $(#[$meta:meta])*
        $vis:vis struct $arg:ident => $view:ident {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty),* $(,)?
        }
    ) => {
        #[doc = concat!("The host's side of [`", stringify!($view), "`].")]
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        $vis struct $arg {
            $($(#[$field_meta])* $field_vis $field: $type),*
        }

        $(#[$meta])*
        #[derive(Clone, Copy, Debug)]
        $vis struct $view<'a> {
            $($(#[$field_meta])* $field_vis $field: <$type as $crate::Arg>::View<'a>),*
        }

        const _: () = assert!(
            size_of::<$arg>() == 0 $(+ size_of::<$type>())*,
            concat!(
                "the fields of `", stringify!($arg), "` leave padding; ",
                "put the most aligned first, and fill the end with `u32` fields"
            )
        );
        // SAFETY: each field is an `Arg`, and so `Zeroable`.
        unsafe impl $crate::bytemuck::Zeroable for $arg {}
        // SAFETY: it is `repr(C)`, each field is an `Arg` and so `Pod`, and there is no padding.
        unsafe impl $crate::bytemuck::Pod for $arg {}

        // SAFETY: the view is the fields' views, and the spans are the fields' spans.
        unsafe impl $crate::Arg for $arg {
            type View<'a> = $view<'a>;

            const LAYOUT: u64 = $crate::abi::layout_of(&[
                size_of::<$arg>() as u64,
                align_of::<$arg>() as u64,
                $(::core::mem::offset_of!($arg, $field) as u64, <$type as $crate::Arg>::LAYOUT),*
            ]);

            const NAMES: u64 = $crate::abi::layout_of(&[
                $($crate::internal::hash_name(stringify!($field)), <$type as $crate::Arg>::NAMES),*
            ]);

            fn describe(text: &mut dyn ::core::fmt::Write) {
                $crate::describe_arguments!(text: $($type),*);
            }

            #[inline(always)]
            unsafe fn view<'a>(self) -> Self::View<'a> {
                // SAFETY: the caller vouches for the spans of every field.
                unsafe { $view { $($field: $crate::Arg::view(self.$field)),* } }
            }

            fn spans(&self, visit: &mut dyn FnMut($crate::abi::SpanUse)) {
                $($crate::Arg::spans(&self.$field, visit);)*
            }
        }
    };
}
