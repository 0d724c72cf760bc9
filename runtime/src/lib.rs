//! Object layouts, the heap and the context of a running Zyn program.
