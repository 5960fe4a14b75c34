//! Graph files and generators for copycost.
