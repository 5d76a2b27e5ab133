//! Denoises pictures of the host on a device, within a memory limit.

use denoiser::{Denoiser, Method, Planes, Tiling};
use device_api::{Budget, Device, KernelSet, Module, Needs, Plan, Watch};

use crate::{Error, Result};

/// The planes that a pixel is staged in. A network reads at most the first three.
pub(crate) const PLANES: Planes =
    Planes { count: 5, albedo: 1, normal: 2, variance: 3, position: 4 };

/// The denoising that a job ends with.
#[derive(Clone, Debug)]
pub(crate) struct Denoising {
    /// One for each picture, or each kind of picture.
    pub(crate) methods: Vec<Method>,
    /// No picture is wider or taller.
    pub(crate) size: [u32; 2],
    /// Whether pixels have positions, and not depths.
    pub(crate) has_positions: bool,
}

impl Denoising {
    /// Its methods are all filters or all networks, so they have the same.
    pub(crate) fn kernels(&self) -> KernelSet {
        self.methods[0].kernels()
    }

    /// Those of [`PLANES`] that a method reads.
    fn planes(&self, method: &Method) -> Planes {
        match method {
            Method::Filter if self.has_positions => PLANES,
            Method::Filter => Planes { count: 4, position: 0, ..PLANES },
            Method::Network(network) if network.has_guides() => {
                Planes { count: 3, variance: 0, position: 0, ..PLANES }
            }
            Method::Network(_) => Planes { count: 1, ..Planes::default() },
        }
    }

    fn tiling(
        &self,
        method: &Method,
        device: &dyn Device,
        budget: Budget,
    ) -> device_api::Result<Tiling> {
        let planes = Some(self.planes(method));
        let tiling =
            Tiling::new(method.clone(), self.size, planes, device.info(), budget.available());
        let mut needs = Needs::default();
        needs.fixed = tiling.buffers();
        Plan::new(&needs, budget).map(|_| tiling)
    }

    /// The most that it allocates at once on a device, or an error if the smallest tile does not fit.
    pub(crate) fn bytes(&self, device: &dyn Device, limit: Option<u64>) -> device_api::Result<u64> {
        let budget = Budget::of(device, limit);
        let bytes = |method| self.tiling(method, device, budget).map(|tiling| tiling.bytes());
        self.methods.iter().try_fold(0, |most, method| Ok(bytes(method)?.max(most)))
    }
}

/// A job's denoising, with a device to itself.
pub(crate) struct Cleaner<'a> {
    denoising: &'a Denoising,
    device: &'a dyn Device,
    module: Module,
    memory_limit: Option<u64>,
    watch: &'a mut dyn Watch,
    /// The denoiser that was used last, and the index of its method.
    current: Option<(usize, Denoiser)>,
}

impl<'a> Cleaner<'a> {
    /// The module has the denoising's kernels. The watch is only asked whether to cancel.
    pub(crate) fn new(
        denoising: &'a Denoising,
        (device, module): (&'a dyn Device, Module),
        memory_limit: Option<u64>,
        watch: &'a mut dyn Watch,
    ) -> Self {
        Self { denoising, device, module, memory_limit, watch, current: None }
    }

    /// The same, where nothing else is to be done while the kernels load.
    pub(crate) fn load(
        denoising: &'a Denoising,
        device: &'a dyn Device,
        memory_limit: Option<u64>,
        watch: &'a mut dyn Watch,
    ) -> Result<Self> {
        Ok(Self::new(denoising, (device, device.load(&denoising.kernels())?), memory_limit, watch))
    }

    pub(crate) fn denoising(&self) -> &'a Denoising {
        self.denoising
    }

    /// Denoises a picture by the method of this index. `fill` writes as many of a pixel's [`PLANES`] as it is given.
    /// Only a network calls for the `exposure`.
    pub(crate) fn clean(
        &mut self,
        index: usize,
        size: [u32; 2],
        exposure: impl FnOnce() -> f32,
        fill: impl Fn(usize, &mut [[f32; 4]]) + Sync,
    ) -> Result<Vec<[f32; 4]>> {
        let _span = tracing::debug_span!("denoise", ?size).entered();
        let method = &self.denoising.methods[index];
        self.current.take_if(|(current, _)| *current != index);
        let (_, denoiser) = match &mut self.current {
            Some(current) => current,
            none => {
                let budget = Budget::of(self.device, self.memory_limit);
                let tiling = self.denoising.tiling(method, self.device, budget)?;
                none.insert((index, Denoiser::new(self.device, &self.module, tiling)?))
            }
        };
        let exposure = if matches!(method, Method::Network(_)) { exposure() } else { 1.0 };
        let queue = &mut *self.device.queue()?;
        denoiser.run_staged(queue, size, exposure, fill, self.watch)?.ok_or(Error::Cancelled)
    }
}
