//! An event of a queue.

use std::sync::Arc;

use device_api::backend::Signal;
use device_api::{Event, Result};

use crate::claims::Place;
use crate::driver;
use crate::queue::Shared;

#[derive(Debug)]
pub(crate) struct CudaSignal {
    pub(crate) shared: Arc<Shared>,
    pub(crate) event: Arc<driver::Event>,
    /// The epoch that it ends.
    pub(crate) place: Place,
}

impl CudaSignal {
    /// The signal of an event, if that is of this device.
    pub(crate) fn of<'a>(event: &'a Event, device: &Arc<Shared>) -> Option<&'a Self> {
        event.signal().filter(|signal: &&Self| Arc::ptr_eq(&signal.shared, device))
    }
}

impl Signal for CudaSignal {
    fn is_done(&self) -> Result<bool> {
        let is_done = self.event.is_done()?;
        if is_done {
            self.shared.claims.release(self.place);
        }
        Ok(is_done)
    }

    fn wait(&self) -> Result<()> {
        self.event.wait().map(|()| self.shared.claims.release(self.place))
    }

    fn seconds_since(&self, earlier: &Event) -> Result<Option<f64>> {
        Self::of(earlier, &self.shared).map(|it| self.event.seconds_since(&it.event)).transpose()
    }
}
