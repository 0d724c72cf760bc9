//! Benchmarks of Zyn beside its peers.
