//! One array's bytes under one backend: the copies and waits that bring them to their next user.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use super::{
    allocation::{Allocation, Window},
    hazards::{Access, Hazards},
    holders::{Holders, Place},
    host::{Hold, Pages},
    view::Loan,
};
use crate::{Gpu, Result, device::Route};

/// What the next user does with a range.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    Read,
    Write,
    /// Writes without reading, so the old contents need not be fetched.
    Overwrite,
}

pub(super) struct Placed {
    // First, because dropping it waits for the users of everything below.
    hazards: Hazards,
    holders: Holders,
    gpus: Vec<Gpu>,
    windows: Vec<Window>,
    /// None where kernels use the host's pages in place.
    mirrors: Option<Vec<Allocation>>,
    copies_from_peers: bool,
    hold: Arc<Hold>,
    present_run: Arc<AtomicU64>,
    last_run: u64,
}

impl Placed {
    /// Pages that kernels use in place.
    pub fn mapped(
        hold: Arc<Hold>,
        gpus: &[Gpu],
        extents: Vec<Range<usize>>,
        run: Arc<AtomicU64>,
    ) -> Result<Self> {
        let window = |(gpu, extent): (&Gpu, Range<usize>)| {
            let address = gpu.device().mapped_address(hold.pages.pointer());
            let address = address.map_err(|fault| gpu.failure("mapping host memory", fault))?;
            Ok(Window {
                start_address: address + extent.start as u64,
                extent,
            })
        };
        let windows = gpus
            .iter()
            .zip(extents)
            .map(window)
            .collect::<Result<_>>()?;
        Ok(Self::new(hold, gpus, windows, run))
    }

    /// Pages with a mirror on each device.
    pub fn mirrored(
        hold: Arc<Hold>,
        gpus: &[Gpu],
        mirrors: Vec<Allocation>,
        copies_from_peers: bool,
        run: Arc<AtomicU64>,
    ) -> Self {
        let windows = mirrors.iter().map(|mirror| mirror.window.clone()).collect();
        Self {
            mirrors: Some(mirrors),
            copies_from_peers,
            ..Self::new(hold, gpus, windows, run)
        }
    }

    fn new(
        hold: Arc<Hold>,
        gpus: &[Gpu],
        windows: Vec<Window>,
        present_run: Arc<AtomicU64>,
    ) -> Self {
        Self {
            hazards: Hazards::default(),
            holders: Holders::on_host(hold.pages.bytes()),
            gpus: gpus.to_vec(),
            windows,
            mirrors: None,
            copies_from_peers: false,
            hold,
            last_run: present_run.load(Ordering::Relaxed),
            present_run,
        }
    }

    pub fn bytes(&self) -> usize {
        self.hold.pages.bytes()
    }

    pub fn is_mapped(&self) -> bool {
        self.mirrors.is_none()
    }

    pub fn copies_from_peers(&self) -> bool {
        self.copies_from_peers
    }

    /// Readies a range for the next kernel on `gpu`.
    pub fn lend(&mut self, gpu: &Gpu, range: Range<usize>, intent: Intent) -> Result<Loan<'_>> {
        let index = gpu.index();
        assert!(
            self.gpus.get(index).is_some_and(|own| own.is(gpu)),
            "the array was placed on other devices"
        );
        let address = self.windows[index].address_of(&range);
        let place = if self.is_mapped() {
            Place::Host
        } else {
            Place::Device(index)
        };
        let bytes = range.len();
        let access = self.prepare(Some(gpu), place, range, intent)?;
        Ok(Loan {
            gpu: &self.gpus[index],
            address,
            bytes,
            tracked: Some((&mut self.hazards, access)),
        })
    }

    /// Readies a range for the host. No queued work then conflicts with `intent`.
    pub fn lend_to_host(&mut self, range: Range<usize>, intent: Intent) -> Result<&Pages> {
        self.prepare(None, Place::Host, range, intent)?;
        Ok(&self.hold.pages)
    }

    /// Starts the downloads that the host will need for `range`, beside the kernels queued next.
    pub fn send_to_host(&mut self, range: Range<usize>) -> Result<()> {
        self.forget_earlier_runs();
        // A copy to pageable memory would stop the host, and with it every device's next launch.
        if !self.hold.is_pinned() {
            return Ok(());
        }
        for (part, holders) in self.holders.missing(Place::Host, &range) {
            let holder = holders
                .first_device()
                .expect("what the host lacks, a device holds");
            self.copy(Place::Device(holder), Place::Host, part, true)?;
        }
        Ok(())
    }

    /// Takes the host's pages for the only present copy.
    pub fn forget(&mut self) {
        self.holders = Holders::on_host(self.bytes());
    }

    fn forget_earlier_runs(&mut self) {
        let run = self.present_run.load(Ordering::Relaxed);
        if std::mem::replace(&mut self.last_run, run) != run {
            self.forget();
        }
    }

    fn prepare(
        &mut self,
        user: Option<&Gpu>,
        place: Place,
        range: Range<usize>,
        intent: Intent,
    ) -> Result<Access> {
        self.forget_earlier_runs();
        if intent != Intent::Overwrite {
            self.bring(place, &range)?;
        }
        let access = Access {
            place,
            range,
            writes: intent != Intent::Read,
            aside: false,
        };
        self.hazards.clear_for(user, &access)?;
        if access.writes {
            self.holders.claim(place, &access.range);
        }
        Ok(access)
    }

    /// Queues the copies that give `place` what it lacks of `range`.
    fn bring(&mut self, place: Place, range: &Range<usize>) -> Result<()> {
        for (part, holders) in self.holders.missing(place, range) {
            match holders.first_device() {
                Some(holder) if place == Place::Host || self.copies_from_peers => {
                    self.copy(Place::Device(holder), place, part, false)?;
                }
                _ => {
                    self.bring(Place::Host, &part)?;
                    self.copy(Place::Host, place, part, false)?;
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, from: Place, to: Place, range: Range<usize>, aside: bool) -> Result<()> {
        let host = self.hold.pages.pointer().wrapping_add(range.start);
        let on = |device: usize| self.windows[device].address_of(&range);
        let (carrier, route) = match (from, to) {
            (Place::Host, Place::Device(to)) => (
                to,
                Route::Upload {
                    from: host,
                    to: on(to),
                },
            ),
            (Place::Device(from), Place::Host) if aside => (
                from,
                Route::DownloadAside {
                    from: on(from),
                    to: host,
                },
            ),
            (Place::Device(from), Place::Host) => (
                from,
                Route::Download {
                    from: on(from),
                    to: host,
                },
            ),
            (Place::Device(from), Place::Device(to)) => (
                to,
                Route::FromPeer {
                    peer: self.gpus[from].device(),
                    from: on(from),
                    to: on(to),
                },
            ),
            (Place::Host, Place::Host) => unreachable!("what no device holds, the host does"),
        };
        let carrier = &self.gpus[carrier];
        let ends = [(from, false), (to, true)].map(|(place, writes)| Access {
            place,
            range: range.clone(),
            writes,
            aside,
        });
        for end in &ends {
            self.hazards.clear_for(Some(carrier), end)?;
        }
        // SAFETY: both ends lie within their windows. Earlier users are done or ahead in this queue,
        // and later ones, and the drop, wait on the hazards noted next.
        unsafe { carrier.copy(route, range.len()) }?;
        for end in ends {
            self.hazards.note(carrier, end);
        }
        self.holders.share(to, &range);
        Ok(())
    }
}
