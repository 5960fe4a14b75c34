//! What tells one machine from another.

use std::{fmt, fs, path::Path};

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::driver::Card;

/// A host, and one of its cards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Machine {
    pub gpu: String,
    pub multiprocessors: u32,
    pub device_bytes: u64,
    pub cuda: String,
    pub pci_address: Option<String>,
    pub cpu: String,
    pub threads: usize,
    pub host_bytes: u64,
}

impl Machine {
    /// This host, with that card.
    pub fn with(card: &Card) -> Self {
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::everything());
        let system = System::new_with_specifics(wanted).ok();
        let cpu = system.as_ref().and_then(|system| system.cpus().first());
        // Linux lists the memory of a card on NVLink-C2C among the host's, as NUMA nodes with no CPU.
        let nodes = card
            .uses_host_page_tables
            .then_some(Path::new("/sys/devices/system/node"));
        Self {
            gpu: card.name.clone(),
            multiprocessors: card.multiprocessors,
            // An integrated card's copy lies in the same memory as its source.
            device_bytes: card.memory_bytes / if card.integrated { 2 } else { 1 },
            cuda: format!("{}.{}", card.cuda_version.0, card.cuda_version.1),
            pci_address: card.pci_address.clone(),
            cpu: cpu
                .map(|cpu| cpu.brand().trim().to_owned())
                .unwrap_or_default(),
            threads: rayon::current_num_threads(),
            host_bytes: (nodes.and_then(bytes_of_cpu_nodes))
                .unwrap_or_else(|| system.as_ref().map_or(0, System::total_memory)),
        }
    }

    /// The first thing that would give `other` other times. Free memory and drivers come and go, so do not count.
    pub(super) fn difference_from(&self, other: &Self) -> Option<&'static str> {
        [
            (
                (&self.gpu, self.multiprocessors) != (&other.gpu, other.multiprocessors),
                "another card",
            ),
            (self.cpu != other.cpu, "another CPU"),
            (self.threads != other.threads, "another number of threads"),
            (
                self.pci_address != other.pci_address,
                "its card in another slot",
            ),
        ]
        .into_iter()
        .find_map(|(differs, what)| differs.then_some(what))
    }
}

/// The memory of the NUMA nodes in `folder` that have CPUs.
fn bytes_of_cpu_nodes(folder: &Path) -> Option<u64> {
    let bytes = |node: fs::DirEntry| {
        let read = |name| fs::read_to_string(node.path().join(name)).ok();
        read("cpulist").filter(|cpus| !cpus.trim().is_empty())?;
        let sizes = read("meminfo")?;
        let kib = sizes.split_once("MemTotal:")?.1.split_whitespace().next()?;
        Some(kib.parse::<u64>().ok()? << 10)
    };
    folder
        .read_dir()
        .ok()?
        .flatten()
        .filter_map(bytes)
        .reduce(u64::saturating_add)
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} with {} threads of {}",
            self.gpu, self.threads, self.cpu
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Devices;

    #[test]
    fn a_cards_numa_node_is_not_host_memory() {
        let folder = tempfile::tempdir().unwrap();
        for (number, cpus, kib) in [(0, "0-71\n", 480), (1, "\n", 96), (2, "72-143\n", 480)] {
            let node = folder.path().join(format!("node{number}"));
            fs::create_dir(&node).unwrap();
            fs::write(node.join("cpulist"), cpus).unwrap();
            fs::write(
                node.join("meminfo"),
                format!("Node {number} MemTotal:   {kib} kB\n"),
            )
            .unwrap();
        }
        assert_eq!(bytes_of_cpu_nodes(folder.path()), Some(960 << 10));
    }

    #[test]
    fn an_integrated_card_has_room_for_a_copy_of_half_its_memory() {
        let mut card = Devices::simulated(1, "").unwrap().gpus()[0].card().clone();
        (card.integrated, card.memory_bytes) = (true, 8 << 30);
        assert_eq!(Machine::with(&card).device_bytes, 4 << 30);
    }
}
