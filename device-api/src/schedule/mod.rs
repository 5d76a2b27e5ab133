//! The schedulers. A job is items × samples; `sweep` cuts it into chunks and reports progress,
//! `paths` traces one chunk in split or mega mode, and `task` and `eval` are the two ways in.
//! `tiles` runs several of those as one job, and `relay` adds up their progress.

mod eval;
mod mode;
mod paths;
mod relay;
pub(crate) mod replay;
mod sweep;
mod task;
mod tiles;
mod watch;
mod workspace;

pub use eval::{EvalArgs, ShaderEval};
pub use mode::{Choice, Mode, Workload};
pub use paths::{Pipeline, Stage};
pub use relay::Relay;
pub use sweep::Samples;
pub use task::{Convert, Render, Task};
pub use tiles::run_tiles;
pub use watch::{Outcome, Progress, Watch};
pub use workspace::{PoolShape, Workspace, WorkspaceDesc};
