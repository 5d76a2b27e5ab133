//! Ray queries, for arrays on the host and for tensors on a GPU.

use std::sync::Arc;

use device_cuda::CudaDevice;
use kiln::device_api::Queue;
use kiln::{Answer, Device, Hit, Ray, SurfaceHit};
use numpy::ndarray::ArrayView2;
use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::devices::Devices;
use crate::dlpack::Tensor;
use crate::keywords::{Keywords, collect, one_of};
use crate::scene::Scene;
use crate::worker::{self, Interrupt, raise, refuse};

/// Those of the origins, the directions, and the least and the greatest `t`.
const COLUMNS: [usize; 4] = [3, 3, 1, 1];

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

    /// The records, as floats, for the origins, the directions, and the least and the greatest `t`.
    fn on_host<'py>(
        &self,
        py: Python<'py>,
        query: &str,
        inputs: [PyReadonlyArray2<f32>; 4],
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let count = inputs[0].shape()[0];
        if inputs.iter().zip(COLUMNS).any(|(it, columns)| it.shape() != [count, columns]) {
            return Err(refuse("the arrays of rays must have one number of rows"));
        }
        let [origins, directions, min_t, max_t] = inputs.each_ref().map(|it| it.as_array());
        let vector = |array: &ArrayView2<f32>, row| [0, 1, 2].map(|column| array[[row, column]]);
        let ray = |row| Ray {
            origin: vector(&origins, row),
            min_t: min_t[[row, 0]],
            direction: vector(&directions, row),
            max_t: max_t[[row, 0]],
        };
        Ok(PyArray1::from_vec(
            py,
            for_query!(query, answer)(self, py, collect((0..count).map(ray))?)?,
        ))
    }

    /// The tensors are the origins, the directions, the least and the greatest `t` and room for the
    /// records. All the work on them has ended when this returns.
    fn on_gpu(&self, py: Python, query: &str, tensors: [Bound<PyAny>; 5]) -> PyResult<()> {
        let Some((index, gpu)) = &self.gpu else {
            return Err(refuse("the rays are on a GPU, and the scene is on the CPU"));
        };
        let mut queue = gpu.cuda_queue().map_err(raise)?;
        // One library has made them all, so it is enough that the last waits for its stream.
        let borrow = |stream: *mut _| {
            let streams = [-1, -1, -1, -1, stream as isize];
            let both = tensors.iter().zip(streams);
            both.map(|(it, stream)| Tensor::new(it, *index, stream)).collect::<PyResult<Vec<_>>>()
        };
        let tensors = queue.with_stream(&[], borrow).map_err(raise)??;
        py.detach(move || queue.fence()).map_err(raise)?;
        let count = tensors[0].shape[0];
        if count < 1
            || tensors[4].shape[0] != count
            || tensors.iter().zip(COLUMNS).any(|(it, columns)| it.shape != [count, columns as i64])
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
        // SAFETY: the work owns the buffers, and ends before this does. The tensors' own work has been fenced, and the
        // package has just made the one that is written.
        let (inputs, answers) = unsafe {
            let inputs =
                tensors[..4].iter().map(|it| it.strided(device)).collect::<PyResult<Vec<_>>>()?;
            (inputs, tensors[4].records::<A>(device)?)
        };
        worker::run_here(py, move |watch| {
            queries
                .answers_from_arrays(
                    [&inputs[0], &inputs[1]],
                    [&inputs[2], &inputs[3]],
                    &answers,
                    watch,
                )
                .map(drop)
        })
    }
}
