//! A simulated GPU that executes PTX and enforces CUDA's rules.
