//! A device that is either borrowed or owned.

use std::ops::Deref;
use std::sync::Arc;

use device_api::Device;

/// What keeps a device alive for something that goes on using it.
#[derive(Clone)]
pub(crate) enum DeviceHandle<'d> {
    Borrowed(&'d dyn Device),
    Owned(Arc<dyn Device>),
}

impl<'d> Deref for DeviceHandle<'d> {
    type Target = dyn Device + 'd;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Borrowed(device) => *device,
            Self::Owned(device) => &**device,
        }
    }
}
