//! Stands in for the build helper of `cust`, which demands a CUDA toolkit and links the driver.

/// Links nothing: `copycost-common` defines the driver's functions and opens it at run time.
pub fn include_cuda() {}
