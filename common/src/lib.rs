//! Devices, memory backends and the trial loop that every copycost workload stands on.
