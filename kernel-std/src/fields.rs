//! The names and the order of fields, by which stale PTX is told from fresh.
//!
//! Swapping two floats changes no size and no offset. The macros hash the names that they are given. The
//! fields of other structs come from the compiler when PTX is built, and from `Debug` on the host.

use core::fmt::{Debug, Write};
use core::marker::PhantomData;

use bytemuck::Pod;

use crate::arg::mix_layout;
use crate::{Arg, Input, Output, Plain};

/// A hash of some text.
pub const fn hash_name(name: &str) -> u64 {
    let mut hash = name.len() as u64;
    let mut i = 0;
    while i < name.len() {
        hash = mix_layout(hash, name.as_bytes()[i] as u64);
        i += 1;
    }
    hash
}

/// Stands for an argument's type. `(&probe).describe(..)` is the method of [`DescribeData`] where that
/// applies, and else that of [`DescribeArg`], which takes one more `&`.
#[derive(Debug)]
pub struct Probe<A>(pub PhantomData<A>);

/// For an argument whose data has `Debug`.
pub trait DescribeData {
    /// Writes a zeroed element as `{:#?}` does.
    fn describe(&self, text: &mut dyn Write);
}

/// For any argument.
pub trait DescribeArg {
    /// Calls [`Arg::describe`].
    fn describe(&self, text: &mut dyn Write);
}

impl<A: Arg> DescribeArg for &Probe<A> {
    fn describe(&self, text: &mut dyn Write) {
        A::describe(text);
    }
}

macro_rules! describe_data {
    ($($argument:ident),*) => {$(
        impl<T: Pod + Debug> DescribeData for Probe<$argument<T>> {
            fn describe(&self, text: &mut dyn Write) {
                // A larger element might not fit the stack.
                if size_of::<T>() <= 1 << 14 {
                    describe_zeroed::<T>(text);
                }
            }
        }
    )*};
}

describe_data!(Plain, Input, Output);

#[inline(never)]
fn describe_zeroed<T: Pod + Debug>(text: &mut dyn Write) {
    // What cannot be described goes unchecked.
    let _ = writeln!(text, "{:#?}", T::zeroed());
}

/// Describes the data of arguments of these types.
#[doc(hidden)]
#[macro_export]
macro_rules! describe_arguments {
    ($text:ident: $($type:ty),*) => {{
        #[allow(unused_imports)]
        use $crate::internal::{DescribeArg as _, DescribeData as _};
        $((&$crate::internal::Probe::<$type>(::core::marker::PhantomData)).describe($text);)*
    }};
}
