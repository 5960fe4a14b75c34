//! End-to-end tests and the conformance suite.
