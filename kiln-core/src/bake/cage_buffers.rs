//! The tables of the fitted cages, on a device.

use device_api::{Buffer, Device, MemDesc, Result};
use kernels_ptx::bake::auto_cage::{AutoCageArg, Crease, Reach};
use kernels_ptx::bake::project::ProjectionArg;

use super::prepare::auto_cage::AutoCageTables;

pub(super) struct AutoCageBuffers {
    reaches: Buffer<Reach>,
    nearby: Buffer<u32>,
    creases: Buffer<Crease>,
}

impl AutoCageBuffers {
    pub(super) fn needs(
        AutoCageTables { reaches, nearby, creases }: &AutoCageTables,
    ) -> [MemDesc; 3] {
        [
            MemDesc::new("cage reaches", size_of_val(&reaches[..]) as u64),
            MemDesc::new("nearby creases", size_of_val(&nearby[..]) as u64),
            MemDesc::new("cage creases", size_of_val(&creases[..]) as u64),
        ]
    }

    pub(super) fn upload(device: &dyn Device, tables: &AutoCageTables) -> Result<Self> {
        Ok(Self {
            reaches: Buffer::upload(device, "cage reaches", &tables.reaches)?,
            nearby: Buffer::upload(device, "nearby creases", &tables.nearby)?,
            creases: Buffer::upload(device, "cage creases", &tables.creases)?,
        })
    }

    pub(super) fn arg(&self, projection: ProjectionArg) -> AutoCageArg {
        let Self { reaches, nearby, creases } = self;
        AutoCageArg {
            projection,
            reaches: reaches.input(),
            nearby: nearby.input(),
            creases: creases.input(),
        }
    }
}
