//! Launchers for network.cu.

use copycost_common::{Gpu, Grid, Kernel, Memory, Pod, Result, Scratch, View, ViewMut};

use crate::flow::{
    capacity::Scale,
    network::{Network, Row},
};

static PTX: &str = include_str!("network.ptx");
static LAY_ROWS: Kernel = Kernel::new("lay_rows", PTX);
static PAIR_ARCS: Kernel = Kernel::new("pair_arcs", PTX);
static COUNT_REVERSES: Kernel = Kernel::new("count_reverses", PTX);
static PLACE_REVERSES: Kernel = Kernel::new("place_reverses", PTX);
static LAY_REVERSES: Kernel = Kernel::new("lay_reverses", PTX);

const THREADS: u32 = 256;

/// A type in which a graph keeps its weights.
pub trait Capacity: Pod {
    /// Holds the units of any such capacity.
    type Amount: Pod + Into<u64>;
    const LAY_ARCS: Kernel;
    const READ_FLOWS: Kernel;
}

macro_rules! capacities {
    ($($capacity:ident carries $amount:ty),*) => {$(
        impl Capacity for $capacity {
            type Amount = $amount;
            const LAY_ARCS: Kernel = Kernel::new(concat!("lay_arcs_", stringify!($capacity)), PTX);
            const READ_FLOWS: Kernel = Kernel::new(concat!("read_flows_", stringify!($capacity)), PTX);
        }
    )*};
}

capacities!(u32 carries u32, u64 carries u64, f64 carries u64);

/// The residual network, on the device that computes.
pub struct Residual {
    pub(super) gpu: Gpu,
    pub(super) rows: Scratch<Row>,
    /// Each slot's head and mate.
    pub(super) links: Scratch<[u32; 2]>,
    pub(super) residuals: Scratch<u64>,
    /// Where reverses are added next. A mirrored graph needs none.
    next_slot: Option<Scratch<u32>>,
    vertices: u32,
    arcs: u32,
}

impl Residual {
    pub fn new<C: Capacity>(network: &Network, memory: &Memory, gpu: &Gpu) -> Result<Self> {
        let mating: &[_] = match network.is_mirrored {
            true => &[PAIR_ARCS],
            false => &[COUNT_REVERSES, PLACE_REVERSES, LAY_REVERSES],
        };
        memory.load_all(&[LAY_ROWS, C::LAY_ARCS, C::READ_FLOWS])?;
        memory.load_all(mating)?;
        let next_slot = (!network.is_mirrored).then(|| memory.scratch("next slot", gpu, 1));
        Ok(Self {
            gpu: gpu.clone(),
            rows: memory.scratch("residual rows", gpu, network.vertices())?,
            links: memory.scratch("residual links", gpu, network.slots())?,
            residuals: memory.scratch("residual capacities", gpu, network.slots())?,
            next_slot: next_slot.transpose()?,
            vertices: network.vertices() as u32,
            arcs: network.arcs() as u32,
        })
    }

    /// Builds the network, with no flow in it, from the rows of the graph that it was made for.
    pub fn build<C: Capacity>(
        &mut self,
        offsets: View<u64>,
        targets: View<u32>,
        capacities: View<C>,
        scale: Scale,
    ) -> Result<()> {
        let Self {
            gpu,
            rows,
            links,
            residuals,
            ..
        } = self;
        let (vertices, arcs) = (self.vertices, self.arcs);
        assert_eq!(
            [offsets.len(), targets.len(), capacities.len()],
            [vertices + 1, arcs, arcs].map(|count| count as usize)
        );
        let [each_vertex, each_arc] = [vertices, arcs].map(|count| Grid::covering(count, THREADS));
        // SAFETY: the arguments match network.cu. A graph's offsets and targets lie within its arcs
        // and vertices, and every arc has its reverse either among the arcs or in a slot after them.
        unsafe {
            gpu.launch(&LAY_ROWS, each_vertex, (offsets, rows.write(), vertices))?;
            if arcs == 0 {
                return Ok(());
            }
            let (heads, room) = (links.write(), residuals.write());
            let arguments = (targets, capacities, heads, room, scale.factor(), arcs);
            gpu.launch(&C::LAY_ARCS, each_arc, arguments)?;

            let Some(next_slot) = &mut self.next_slot else {
                let arguments = (rows.read(), links.write(), vertices, arcs);
                return gpu.launch(&PAIR_ARCS, each_arc, arguments);
            };
            let arguments = (rows.write(), links.write(), next_slot.write(), arcs);
            gpu.launch(&COUNT_REVERSES, each_arc, arguments)?;
            let arguments = (rows.write(), next_slot.write(), vertices);
            gpu.launch(&PLACE_REVERSES, each_vertex, arguments)?;
            let (mates, room) = (links.write(), residuals.write());
            let arguments = (rows.read(), mates, room, vertices, arcs);
            gpu.launch(&LAY_REVERSES, each_arc, arguments)
        }
    }

    /// Writes what each arc carries.
    pub fn read_flows<C: Capacity>(
        &self,
        capacities: View<C>,
        flows: ViewMut<C::Amount>,
        scale: Scale,
    ) -> Result<()> {
        assert_eq!([capacities.len(), flows.len()], [self.arcs as usize; 2]);
        if self.arcs == 0 {
            return Ok(());
        }
        let (grid, residuals) = (Grid::covering(self.arcs, THREADS), self.residuals.read());
        let arguments = (capacities, residuals, flows, scale.factor(), self.arcs);
        // SAFETY: the arguments match network.cu, with a capacity, a residual and a flow for each arc.
        unsafe { self.gpu.launch(&C::READ_FLOWS, grid, arguments) }
    }
}
