//! Devices by name. They stay open, since a GPU takes a while to start.

use std::sync::{Arc, Mutex};

use kiln::{Device, DeviceList, DeviceSpec};
use pyo3::prelude::*;
use serde_json::json;

use crate::keywords::Keywords;
use crate::worker::{self, Interrupt, lock, raise};

type Opened = Vec<Arc<dyn Device>>;

static OPEN: Mutex<Vec<(Devices, Opened)>> = Mutex::new(Vec::new());

#[derive(Clone, PartialEq)]
pub struct Devices {
    list: DeviceList,
    pub threads: Option<usize>,
}

impl Devices {
    pub fn take(keywords: &Keywords) -> PyResult<Self> {
        let list = keywords
            .take::<String>("device")?
            .map(|name| name.parse())
            .transpose()
            .map_err(raise)?;
        Ok(Self {
            list: list.unwrap_or(DeviceSpec::Auto.into()),
            threads: keywords.take("threads")?,
        })
    }

    pub fn open(&self) -> kiln::Result<Opened> {
        let mut open = lock(&OPEN);
        if let Some((_, devices)) = open.iter().find(|(own, _)| own == self) {
            return Ok(devices.clone());
        }
        let devices = Vec::from_iter(self.list.open(self.threads)?.into_iter().map(Arc::from));
        open.push((self.clone(), devices.clone()));
        Ok(devices)
    }

    pub fn open_one(&self) -> kiln::Result<Arc<dyn Device>> {
        let only = <[_; 1]>::try_from(self.open()?);
        only.map(|[device]| device)
            .map_err(|_| kiln::Error::Settings("this runs on one device".into()))
    }
}

/// As JSON.
#[pyfunction]
pub fn devices(py: Python) -> PyResult<String> {
    let listed = worker::run(py, Interrupt::Leaves, None, |_| Ok(kiln::list_devices()))?;
    let each = listed.iter().flatten().map(|it| json!({"id": it.id, "name": it.name, "threads": it.threads, "memory_bytes": it.memory_bytes}));
    Ok(json!(Vec::from_iter(each)).to_string())
}
