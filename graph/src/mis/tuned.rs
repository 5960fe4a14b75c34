//! Rounds on the device, with a byte of status for each vertex and low degrees first, after ECL-MIS
//! (Burtscher, Devale, Azimi, Jaiganesh and Powers, 2018).
//!
//! Each device decides all that it can alone, and only then tells the others of its border.

use copycost_common::{Memory, Result, WorkCounters};

use super::{
    kernels::tuned::{self as kernels, Ballot},
    order::Lottery,
};
use crate::{
    Neighbours,
    parts::{Parts, border::Border},
};

pub struct Tuned {
    parts: Parts,
    ballots: Vec<Ballot>,
    border: Option<Border>,
    lottery: Lottery,
}

impl Tuned {
    pub fn new(neighbours: &Neighbours, lottery: Lottery, memory: &Memory) -> Result<Self> {
        kernels::load(memory)?;
        let parts = Parts::new(neighbours, memory)?;
        let ballot = |part| Ballot::new(part, parts.vertices, memory);
        Ok(Self {
            ballots: parts.all.iter().map(ballot).collect::<Result<_>>()?,
            border: Border::new::<Ballot>(&parts, memory)?,
            parts,
            lottery,
        })
    }

    pub fn run(&mut self) -> Result<WorkCounters> {
        self.parts.begin()?;
        for ballot in &mut self.ballots {
            ballot.classify(&mut self.parts)?;
        }
        if let Some(border) = &mut self.border {
            border.begin(&mut self.parts)?;
        }
        self.exchange()?;
        self.settle()?;
        while self.exchange()? {
            self.settle()?;
        }
        self.ballots.iter_mut().try_for_each(Ballot::send_members)?;

        let exchanged = self.border.as_ref().map_or(0, |b| b.bytes_exchanged);
        let mut effort = self.parts.effort(exchanged)?;
        for ballot in &mut self.ballots {
            effort.bytes_touched += size_of_val(ballot.members.host(..)?) as u64;
        }
        Ok(effort)
    }

    pub fn take_members(&mut self) -> Result<Vec<bool>> {
        let mut members = Vec::with_capacity(self.parts.vertices);
        for ballot in &mut self.ballots {
            ballot.take_members(&mut members)?;
        }
        Ok(members)
    }

    fn settle(&mut self) -> Result<()> {
        let mut ballots = self.ballots.iter_mut();
        ballots.try_for_each(|ballot| ballot.settle(&mut self.parts, self.lottery))
    }

    /// Returns whether any device had news.
    fn exchange(&mut self) -> Result<bool> {
        let border = self.border.as_mut();
        border.map_or(Ok(false), |border| border.exchange(&mut self.ballots))
    }
}
