//! One workload run by several processes, each with one device, as under MPI.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Record, Summary};
use crate::{
    device::{DeviceList, Devices, Shares, hardware},
    driver::Traffic,
    error::Error,
    memory::Backend,
    note,
};

/// The processes of one run, like an MPI communicator.
pub trait Communicator {
    /// This process's rank. Rank 0 reports for all.
    fn index(&self) -> usize;

    /// Its rank among the processes on its machine.
    fn local_index(&self) -> usize;

    /// Whether ranks can pass each other device memory, as under CUDA-aware MPI.
    fn passes_device_memory(&self) -> bool;

    /// An all-gather: every rank's bytes, in the order of ranks. It returns once all have called it.
    fn gather(&self, own: &[u8]) -> Vec<Vec<u8>>;
}

/// What a process adds to the record of all.
#[derive(Default, Serialize, Deserialize)]
struct Contribution {
    machine: Option<String>,
    /// Unlike an ordinal, it does not depend on which cards the process is shown.
    pci_address: Option<String>,
    device: Option<String>,
    hardware: Option<String>,
    kernel_seconds: Option<Vec<f64>>,
    busy_seconds: Option<f64>,
    setup_seconds: Option<f64>,
    traffic: Traffic,
}

impl dyn Communicator + '_ {
    /// Opens this process's device: the named ones or the machine's cards go to ranks round-robin.
    pub(crate) fn open(&self, named: Option<&DeviceList>) -> Result<Devices, Error> {
        let list = named.cloned().map_or_else(DeviceList::every_card, Ok)?;
        if list.has_slices() {
            let why = "slices run side by side only within one process; name whole cards";
            return Err(Error::Setting(why.into()));
        }
        let turn = self.local_index();
        let mut devices = Devices::open(&list.in_turn(turn..turn + 1))?;
        devices.has_remote_peers = self.passes_device_memory() && !devices.are_simulated();
        Ok(devices)
    }

    /// The backend for one that was asked for, or by default. That is never `peer`: a library may claim device
    /// memory only because of how it was built, and UCX may refuse memory from outside the primary context.
    pub(crate) fn backend(&self, wanted: Option<Backend>, devices: &Devices) -> Backend {
        match wanted {
            Some(Backend::Peer) if devices.has_remote_peers => Backend::Peer,
            Some(Backend::Peer) => {
                if self.index() == 0 {
                    note!("MPI does not accept this device memory, so it is staged as under copy");
                }
                Backend::Copy
            }
            _ => wanted.unwrap_or(Backend::Copy),
        }
    }

    /// Refuses to go on unless all mean to do the same, since they would wait for each other for ever.
    pub(crate) fn agree_on(&self, plan: &str) -> Result<()> {
        for (index, theirs) in self.exchange(&plan.to_owned())?.iter().enumerate() {
            ensure!(
                theirs == plan,
                "this rank has {plan}, but rank {index} has {theirs}"
            );
        }
        Ok(())
    }

    /// Merges every rank's record into this one.
    pub(crate) fn pool(&self, record: &mut Record, devices: Option<&Devices>) -> Result<()> {
        let all = self.exchange(&Contribution {
            machine: sysinfo::System::host_name().ok(),
            pci_address: devices.and_then(|devices| devices.gpus()[0].card().pci_address.clone()),
            device: record.devices.first().cloned(),
            hardware: record.hardware.clone(),
            kernel_seconds: record.kernel_seconds.take().map(|times| times.samples),
            busy_seconds: record.busy_seconds.as_ref().map(|busy| busy[0]),
            setup_seconds: record.setup_seconds,
            traffic: record.traffic,
        })?;
        let each = || all.iter();
        record.setup_seconds = each().filter_map(|one| one.setup_seconds).reduce(f64::max);
        if record.backend == Backend::Cpu {
            return Ok(());
        }
        let names: Vec<_> = each().filter_map(|one| one.hardware.clone()).collect();
        let kernels = each().filter_map(|one| Summary::of(one.kernel_seconds.clone()?));
        record.same_card = !record.simulated && share_a_card(&all);
        record.devices = each().filter_map(|one| one.device.clone()).collect();
        record.hardware = Some(hardware(&names, record.same_card));
        record.split = Some(Shares::in_proportion(each().map(|_| 1.0)).rounded());
        record.peer_route = record.peer_route.and(Some("mpi"));
        record.kernel_seconds = kernels.max_by(|a, b| a.median.total_cmp(&b.median));
        record.busy_seconds = each().map(|one| one.busy_seconds).collect();
        record.traffic = (each().map(|one| one.traffic).reduce(Traffic::plus)).unwrap_or_default();
        Ok(())
    }

    fn exchange<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>> {
        let all = self.gather(&serde_json::to_vec(own)?);
        all.iter()
            .map(|json| Ok(serde_json::from_slice(json)?))
            .collect()
    }
}

fn share_a_card(ranks: &[Contribution]) -> bool {
    let cards: HashSet<_> = ranks
        .iter()
        .map(|rank| (&rank.machine, &rank.pci_address))
        .collect();
    cards.len() < ranks.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    struct CudaAware;

    impl Communicator for CudaAware {
        fn index(&self) -> usize {
            0
        }

        fn local_index(&self) -> usize {
            0
        }

        fn passes_device_memory(&self) -> bool {
            true
        }

        fn gather(&self, own: &[u8]) -> Vec<Vec<u8>> {
            vec![own.into()]
        }
    }

    #[test]
    fn device_memory_is_handed_over_only_on_request() {
        let mut devices = Devices::simulated(1, "").unwrap();
        devices.has_remote_peers = true;
        let backend = |wanted| (&CudaAware as &dyn Communicator).backend(wanted, &devices);
        assert_eq!(backend(None), Backend::Copy);
        assert_eq!(backend(Some(Backend::Peer)), Backend::Peer);
    }

    #[test]
    fn cards_are_told_apart_by_machine_and_pci_address() {
        let rank = |machine: &str, bus: &str, ordinal: &str| Contribution {
            machine: Some(machine.into()),
            pci_address: Some(format!("0000:{bus}:00.0")),
            device: Some(ordinal.into()),
            ..Contribution::default()
        };
        assert!(!share_a_card(&[rank("a", "3b", "0"), rank("a", "5e", "0")]));
        assert!(!share_a_card(&[rank("a", "3b", "0"), rank("b", "3b", "0")]));
        assert!(share_a_card(&[rank("a", "3b", "0"), rank("a", "3b", "1")]));
    }
}
