//! The plugins of the standard library. `zyn-runner-full` includes this file, as it must not link the compiler.

pub static BUILT_IN: [&zyn_plugin::Plugin; 3] = [&zyn_stdlib::STDLIB, &zyn_data::DATA, &zyn_system::SYSTEM];
