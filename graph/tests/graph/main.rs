//! Tests of the crate's public interface, in one binary so that they link once.

mod arguments;
mod bad_files;
mod files;
mod generators;
mod properties;
mod rows;
mod shared_graphs;
mod support;
