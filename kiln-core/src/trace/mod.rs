//! The path tracer as the host sees it: its settings, where its paths start, the layout of its
//! film, and its kernels as the schedulers take them.

pub(crate) mod adaptive;
pub(crate) mod film_layout;
pub(crate) mod glass;
pub(crate) mod pipeline;
pub(crate) mod resident;
pub(crate) mod settings;
pub(crate) mod source;
