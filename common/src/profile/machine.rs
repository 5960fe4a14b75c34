//! What tells one machine from another.

use std::fmt;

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
        Self {
            gpu: card.name.clone(),
            multiprocessors: card.multiprocessors,
            device_bytes: card.memory_bytes,
            cuda: format!("{}.{}", card.cuda_version.0, card.cuda_version.1),
            pci_address: card.pci_address.clone(),
            cpu: cpu
                .map(|cpu| cpu.brand().trim().to_owned())
                .unwrap_or_default(),
            threads: rayon::current_num_threads(),
            host_bytes: system.as_ref().map_or(0, System::total_memory),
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

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} with {} threads of {}",
            self.gpu, self.threads, self.cpu
        )
    }
}
