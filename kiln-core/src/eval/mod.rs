//! Jobs that run one kernel over records: a shader graph by itself, displacement, and ray queries.

mod batches;
pub(crate) mod displace;
pub(crate) mod graph;
pub(crate) mod rays;
