//! Names that earlier releases used. Programs written against them must keep working.

pub use crate::{
    Communicator as Team, Pod as Plain, Runner as Contender, Topology as Survey,
    WorkCounters as Effort,
};
use crate::{Estimate, Grid, Result, Workload};

#[doc(hidden)]
impl<W: Workload> Contender<'_, W> {
    pub fn stand_down(&mut self) {
        self.tear_down();
    }
}

#[doc(hidden)]
impl Survey {
    pub fn take() -> Result<Self> {
        Self::query()
    }
}

#[doc(hidden)]
impl Estimate {
    pub fn meanwhile(&mut self, traffic: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.overlapped(traffic)
    }
}

#[doc(hidden)]
impl Grid {
    pub fn sharing(self, shared_bytes: u32) -> Self {
        self.with_shared_memory(shared_bytes)
    }
}
