//! The export attribute of Zyn plugins.
