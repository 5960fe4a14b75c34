//! Tests of the crate's public interface, in one binary so that they link once.

mod arguments;
mod bad_files;
mod csr;
mod edge_lists;
mod egr;
mod files;
mod generators;
mod metis;
mod names;
mod properties;
mod shared_graphs;
mod support;
