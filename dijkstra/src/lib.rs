//! Shortest paths over every memory backend.
