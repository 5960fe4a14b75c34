//! Runs kernels compiled by nvcc on the simulator, through its public interface.

mod blocks;
mod faults;
mod floats;
mod host;
mod integers;
mod links;
mod loading;
mod memory;
mod rig;
mod warps;
