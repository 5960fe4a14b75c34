//! Afforest (Sutton, Ben-Nun and Barak, 2018) on a concurrent union-find forest, with the first hook
//! and the path shortening of ECL-CC (Jaiganesh and Burtscher, 2018). Two arcs of each vertex find
//! most of the giant component, whose other arcs then need never be read.
//!
//! Each device finishes all that its own arcs can tell before it exchanges roots. Forests merge
//! exactly, so two exchanges are enough for any graph: one after the sample, and one at the end.

use copycost_common::{Array, Memory, Result, WorkCounters};

use super::kernels::tuned::{self as kernels, Forest};
use crate::{
    Neighbours,
    parts::{Parts, border::Border},
};

pub struct Tuned {
    parts: Parts,
    forests: Vec<Forest>,
    /// With several devices: their border exchange, and an array that broadcasts a vertex of the giant.
    shared: Option<(Border, Array<u32>)>,
    pub labels: Array<u32>,
}

impl Tuned {
    pub fn new(neighbours: &Neighbours, memory: &Memory) -> Result<Self> {
        kernels::load(memory)?;
        let parts = Parts::new(neighbours, memory)?;
        let forest = |part| Forest::new(part, parts.vertices, memory);
        let with_giant = |border| memory.array("giant", 1).map(|giant| (border, giant));
        let border = Border::new::<Forest>(&parts, memory)?;
        Ok(Self {
            forests: parts.all.iter().map(forest).collect::<Result<_>>()?,
            shared: border.map(with_giant).transpose()?,
            labels: memory.array("labels", parts.vertices)?,
            parts,
        })
    }

    pub fn run(&mut self) -> Result<WorkCounters> {
        self.parts.begin()?;
        for forest in &mut self.forests {
            forest.sample(&mut self.parts)?;
        }
        self.agree_on_giant()?;
        for forest in &mut self.forests {
            forest.finish(&mut self.parts)?;
        }
        let mut exchanged = 0;
        if let Some((border, _)) = &mut self.shared {
            border.exchange(&mut self.forests)?;
            exchanged = border.bytes_exchanged;
        }
        for forest in &mut self.forests {
            let (gpu, own) = (forest.part.gpu.clone(), forest.part.vertices.clone());
            forest.label(self.labels.overwrite(&gpu, own.clone())?)?;
            self.labels.send_to_host(own)?;
        }

        let mut counters = self.parts.counters(exchanged)?;
        counters.bytes_touched += size_of_val(self.labels.host(..)?) as u64;
        Ok(counters)
    }

    /// All must skip the same component, or an arc between two giants would be skipped at both ends.
    fn agree_on_giant(&mut self) -> Result<()> {
        let Some((border, giant)) = &mut self.shared else {
            return self.forests[0].find_giant();
        };
        border.begin(&mut self.parts)?;
        border.exchange(&mut self.forests)?;

        let forests = self.forests.iter_mut();
        let largest = forests.max_by_key(|forest| forest.part.vertices.len());
        let largest = largest.expect("there are several");
        largest.find_giant()?;
        largest.publish_giant(giant.overwrite(&largest.part.gpu, ..)?)?;
        for forest in &mut self.forests {
            let part = forest.part.clone();
            forest.remember(border.known(&part))?;
            forest.adopt_giant(giant.read(&part.gpu, ..)?)?;
        }
        Ok(())
    }
}
