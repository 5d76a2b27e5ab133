//! `kiln._native`. The package beside it has the documented functions, and gives these arrays in the one form
//! that each takes.

mod bake;
mod devices;
mod dlpack;
mod edit;
mod jobs;
mod keywords;
mod options;
mod output;
mod pictures;
mod rays;
mod renderer;
mod scene;
mod shader;
mod sky;
mod target;
mod worker;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    worker::collect_warnings();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("NUMERICS_VERSION", kiln::NUMERICS_VERSION)?;
    module.add_class::<rays::RayQueries>()?;
    module.add_class::<renderer::Renderer>()?;
    module.add_class::<scene::Scene>()?;
    module.add_class::<shader::Shader>()?;
    module.add_function(wrap_pyfunction!(bake::bake, module)?)?;
    module.add_function(wrap_pyfunction!(bake::lightmap, module)?)?;
    module.add_function(wrap_pyfunction!(devices::devices, module)?)?;
    module.add_function(wrap_pyfunction!(jobs::denoise, module)?)?;
    module.add_function(wrap_pyfunction!(jobs::parity, module)?)?;
    module.add_function(wrap_pyfunction!(jobs::render, module)?)
}
