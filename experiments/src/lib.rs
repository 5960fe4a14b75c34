//! Tells a GPU programmer where data should live: zero-copy, copied to the device, or on a peer.
