//! The devices that races are run on: those asked for, or simulated stand-ins.

use anyhow::Result;
use copycost_common::{Backend, DeviceList, Devices, Error, Split};

use crate::machine::Machine;

pub struct Track {
    devices: Devices,
    /// With no GPU, one simulated card stands in, and these two for `peer`.
    stand_in_peers: Option<Devices>,
    pub machine: Machine,
}

impl Track {
    pub fn open(list: Option<&DeviceList>, split: Option<&Split>) -> Result<Self> {
        let (devices, stand_in_peers) = match Devices::open(&list.cloned().unwrap_or_default()) {
            Err(why @ Error::NoGpu(_)) if list.is_none() => {
                eprintln!("note: {why}; simulating one");
                (
                    Devices::open(&"sim".parse()?)?,
                    Some(Devices::open(&"sim,sim".parse()?)?.with_split(split)?),
                )
            }
            opened => (opened?.with_split(split)?, None),
        };
        Ok(Self {
            machine: Machine::describe(&devices)?,
            devices,
            stand_in_peers,
        })
    }

    /// Whether the devices are simulated only because there is no GPU.
    pub fn is_stand_in(&self) -> bool {
        self.stand_in_peers.is_some()
    }

    pub fn devices_for(&self, backend: Backend) -> &Devices {
        self.stand_in_peers
            .as_ref()
            .filter(|_| backend == Backend::Peer)
            .unwrap_or(&self.devices)
    }
}
