//! Loads, stores and atomics in every memory space.

use super::watch::Watch;
use super::{Fault, POISON};
use crate::error::{Error, Result, bail, error};
use crate::link::{Access, Link};
use crate::program::{
    Action, LOCAL_WINDOW, PARAMETER_WINDOW, SHARED_WINDOW, Space, Transfer, window_of,
};
use crate::registers::{Mask, Register, Registers, WARP, lanes};

/// The memory that all warps of a block see.
pub struct Spaces<'a, 'm> {
    pub link: &'a mut Link<'m>,
    pub shared: &'a mut [u8],
    pub parameters: &'a [u8],
}

/// What a transfer needs of its own warp.
pub struct Threads<'a> {
    pub registers: &'a mut Registers,
    /// Each lane's local memory, one after another.
    pub local: &'a mut [u8],
    pub watch: &'a mut Watch,
}

/// Shared or local memory as a kernel finds it.
pub fn poisoned(bytes: usize) -> Vec<u8> {
    let mut memory = POISON.to_le_bytes().repeat(bytes.div_ceil(8));
    memory.truncate(bytes);
    memory
}

impl Spaces<'_, '_> {
    pub fn run(&mut self, transfer: &Transfer, threads: Threads, mask: Mask) -> Result<(), Fault> {
        self.link.begin_instruction();
        match transfer.element.bytes() * transfer.values.len() {
            1 => self.run_sized::<1>(transfer, threads, mask),
            2 => self.run_sized::<2>(transfer, threads, mask),
            4 => self.run_sized::<4>(transfer, threads, mask),
            8 => self.run_sized::<8>(transfer, threads, mask),
            _ => self.run_sized::<16>(transfer, threads, mask),
        }
    }

    /// With the size a constant, each copy is a single move.
    fn run_sized<const BYTES: usize>(
        &mut self,
        transfer: &Transfer,
        mut threads: Threads,
        mask: Mask,
    ) -> Result<(), Fault> {
        for lane in lanes(mask) {
            let outcome = self.run_lane::<BYTES>(transfer, &mut threads, lane);
            outcome.map_err(|error| (lane, error))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn run_lane<const BYTES: usize>(
        &mut self,
        transfer: &Transfer,
        threads: &mut Threads,
        lane: usize,
    ) -> Result<()> {
        let Threads {
            registers,
            local,
            watch,
        } = threads;
        let (ty, spot) = (transfer.element, Spot::new(transfer, registers, lane));
        let elements = (0u32..).step_by(ty.bits as usize).zip(&transfer.values);
        match transfer.action {
            Action::Load { polls } => {
                let data = self.read::<BYTES>(spot, local, Access::Read)?;
                for (shift, &value) in elements {
                    registers[value][lane] = ty.extend((data >> shift) as u64);
                }
                if polls {
                    match self.link.memory.pinned_at(spot.address) {
                        Some(host) if host.is_shared => watch.polled_host(),
                        _ => watch.polled(spot.address, (data ^ data >> 64) as u64),
                    }
                }
            }
            Action::Store => {
                let mut data = 0;
                for (shift, &value) in elements {
                    data |= u128::from(ty.truncate(registers[value][lane])) << shift;
                }
                self.write::<BYTES>(spot, local, data)?;
                watch.stored();
            }
            Action::Atomic(atomic, sources) => {
                let old = self.read::<BYTES>(spot, local, Access::Atomic)? as u64;
                let new = atomic.apply(ty, old, sources.map(|source| registers[source][lane]));
                self.write::<BYTES>(spot, local, new.into())?;
                registers[transfer.values[0]][lane] = old;
                if new != old {
                    watch.stored();
                } else if transfer.values[0] != Register::SINK {
                    watch.polled(spot.address, old);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn read<const BYTES: usize>(
        &mut self,
        spot: Spot,
        local: &mut [u8],
        access: Access,
    ) -> Result<u128> {
        spot.check_alignment(BYTES)?;
        let mut data = [0; 16];
        let into = &mut data[..BYTES];
        match spot.window {
            SHARED_WINDOW => {
                into.copy_from_slice(&self.shared[spot.range(BYTES, self.shared.len(), "shared")?])
            }
            PARAMETER_WINDOW => into.copy_from_slice(
                &self.parameters[spot.range(BYTES, self.parameters.len(), "parameter")?],
            ),
            LOCAL_WINDOW => into.copy_from_slice(spot.in_local(BYTES, local)?),
            _ => {
                let (region, offset) = self.link.reach(spot.address, BYTES, access)?;
                region.read(offset, into)?;
            }
        }
        Ok(u128::from_le_bytes(data))
    }

    #[inline(always)]
    fn write<const BYTES: usize>(
        &mut self,
        spot: Spot,
        local: &mut [u8],
        data: u128,
    ) -> Result<()> {
        spot.check_alignment(BYTES)?;
        let from = &data.to_le_bytes()[..BYTES];
        match spot.window {
            SHARED_WINDOW => {
                let range = spot.range(BYTES, self.shared.len(), "shared")?;
                self.shared[range].copy_from_slice(from);
            }
            PARAMETER_WINDOW => bail!(ILLEGAL_ADDRESS, "a store to the kernel's parameters"),
            LOCAL_WINDOW => spot.in_local(BYTES, local)?.copy_from_slice(from),
            _ => {
                let (region, offset) = self.link.reach(spot.address, BYTES, Access::Write)?;
                region.write(offset, from);
            }
        }
        Ok(())
    }
}

/// Where one lane's access goes. Any window but the three private ones means global memory.
#[derive(Clone, Copy)]
struct Spot {
    address: u64,
    window: u64,
    lane: usize,
}

impl Spot {
    #[inline(always)]
    fn new(transfer: &Transfer, registers: &Registers, lane: usize) -> Self {
        let offset = registers[transfer.base][lane].wrapping_add(transfer.offset);
        let (address, window) = match transfer.space {
            Space::Global => (offset, 0),
            Space::Generic => (offset, window_of(offset)),
            Space::Window(window) => (window + u64::from(offset as u32), window),
        };
        Self {
            address,
            window,
            lane,
        }
    }

    #[inline(always)]
    fn check_alignment(self, bytes: usize) -> Result<()> {
        if self.address.is_multiple_of(bytes as u64) {
            Ok(())
        } else {
            Err(misaligned(self.address, bytes))
        }
    }

    #[inline(always)]
    fn range(self, bytes: usize, size: usize, space: &str) -> Result<std::ops::Range<usize>> {
        let offset = self.address as u32 as usize;
        if offset + bytes > size {
            return Err(out_of_bounds(offset, bytes, size, space));
        }
        Ok(offset..offset + bytes)
    }

    #[inline(always)]
    fn in_local(self, bytes: usize, local: &mut [u8]) -> Result<&mut [u8]> {
        let size = local.len() / WARP;
        Ok(&mut local[self.lane * size..][self.range(bytes, size, "local")?])
    }
}

#[cold]
fn misaligned(address: u64, bytes: usize) -> Error {
    error!(
        MISALIGNED_ADDRESS,
        "misaligned: {bytes} bytes at address {address:#x}"
    )
}

#[cold]
fn out_of_bounds(offset: usize, bytes: usize, size: usize, space: &str) -> Error {
    let offset = offset as i32;
    error!(
        ILLEGAL_ADDRESS,
        "out of bounds: {bytes} bytes at offset {offset} of {size} bytes of {space} memory"
    )
}
