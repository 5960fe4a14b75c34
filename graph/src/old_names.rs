//! Names that earlier releases used. Programs written against them must keep working.

pub use crate::{Csr as Rows, GraphStatistics as Outlook, SampledTraversal as Rehearsal};
use crate::{Error, Graph};

#[doc(hidden)]
impl Graph {
    pub fn rows(&self) -> Result<Rows, Error> {
        self.csr()
    }
}
