//! Ray queries, for arrays on the host and for tensors on a GPU.

use std::sync::Arc;

use device_cuda::CudaDevice;
use kiln::device_api::Queue;
use kiln::{Answer, Device, Hit, Ray, SurfaceHit};
use numpy::{PyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::devices::Devices;
use crate::dlpack::Tensor;
use crate::keywords::{Keywords, one_of, rows};
use crate::scene::Scene;
use crate::worker::{self, Interrupt, raise, refuse};

#[pyclass(frozen, module = "kiln._native")]
pub struct RayQueries {
    queries: Arc<kiln::RayQueries<'static>>,
    device: Arc<dyn Device>,
    /// Its GPU's index, and a second handle to that, whose streams can be lent.
    gpu: Option<(u32, CudaDevice)>,
}

impl std::fmt::Debug for RayQueries {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.queries.fmt(f)
    }
}

/// Calls a method with the answer of the query that has this name.
macro_rules! for_query {
    ($name:expr, $method:ident) => {
        one_of(
            "a query",
            $name,
            [
                ("closest", Self::$method::<Hit> as fn(_, _, _) -> _),
                ("surface", Self::$method::<SurfaceHit>),
                ("any", Self::$method::<u32>),
            ],
        )?
    };
}

#[pymethods]
impl RayQueries {
    #[new]
    fn new(scene: &Scene, given: &Bound<PyDict>) -> PyResult<Self> {
        let keywords = Keywords::new(given)?;
        let (devices, limit) = (Devices::take(&keywords)?, keywords.take("memory_limit")?);
        let is_opaque = keywords.take("opaque")? == Some(true);
        keywords.finish()?;
        let scene = scene.current();
        worker::run(given.py(), Interrupt::Leaves, None, move |_| {
            let device = devices.open_one()?;
            let mut queries = kiln::RayQueries::owning(device.clone(), &scene, limit)?;
            queries.set_opaque(is_opaque);
            let gpu = match device.info().id.parse() {
                Ok(kiln::DeviceSpec::Cuda(index)) => Some((index, CudaDevice::new(index)?)),
                _ => None,
            };
            Ok(Self { queries: queries.into(), device, gpu })
        })
    }

    #[getter]
    fn device(&self) -> String {
        self.device.info().id.clone()
    }

    /// The records for rows of eight floats, as floats.
    fn on_host<'py>(
        &self,
        py: Python<'py>,
        query: &str,
        rays: PyReadonlyArrayDyn<f32>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (rays, _) = rows::<f32, 8>("rays", &rays)?;
        Ok(PyArray1::from_vec(py, for_query!(query, answer)(self, py, bytemuck::cast_vec(rays))?))
    }

    /// The tensors are the origins, the directions, the least and the greatest `t`, room for the rays, and room for
    /// their records. All the work on them has ended when this returns.
    fn on_gpu(&self, py: Python, query: &str, tensors: [Bound<PyAny>; 6]) -> PyResult<()> {
        let Some((index, gpu)) = &self.gpu else {
            return Err(refuse("the rays are on a GPU, and the scene is on the CPU"));
        };
        let mut queue = gpu.cuda_queue().map_err(raise)?;
        let borrow = |stream: *mut _| {
            tensors
                .iter()
                .map(|it| Tensor::new(it, *index, stream as usize))
                .collect::<PyResult<Vec<_>>>()
        };
        let tensors = queue.with_stream(&[], borrow).map_err(raise)??;
        py.detach(move || queue.fence()).map_err(raise)?;
        let count = tensors[0].shape[0];
        if count < 1
            || tensors.iter().zip([3, 3, 1, 1, 8]).any(|(it, columns)| it.shape != [count, columns])
        {
            return Err(refuse("the tensors of rays must have one number of rows"));
        }
        for_query!(query, answer_in_place)(self, py, &tensors[..])
    }
}

impl RayQueries {
    fn answer<A: Answer + Send>(&self, py: Python, rays: Vec<Ray>) -> PyResult<Vec<f32>> {
        let queries = self.queries.clone();
        worker::run(py, Interrupt::Leaves, None, move |watch| queries.answers::<A>(&rays, watch))
            .map(bytemuck::cast_vec)
    }

    fn answer_in_place<A: Answer + Send>(&self, py: Python, tensors: &[Tensor]) -> PyResult<()> {
        let (device, queries) = (&*self.device, self.queries.clone());
        // SAFETY: the work owns the buffers, and `run` waits for it. The tensors' own work has been fenced, and the
        // package has just made the two that are written.
        let (inputs, rays, answers) = unsafe {
            let inputs =
                tensors[..4].iter().map(|it| it.strided(device)).collect::<PyResult<Vec<_>>>()?;
            (inputs, tensors[4].records::<Ray>(device)?, tensors[5].records::<A>(device)?)
        };
        worker::run(py, Interrupt::Waits, None, move |watch| {
            queries.gather([&inputs[0], &inputs[1]], [&inputs[2], &inputs[3]], &rays)?;
            queries.answers_into(&rays, &answers, watch).map(drop)
        })
    }
}
