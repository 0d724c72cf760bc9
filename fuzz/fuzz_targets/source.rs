//! Any text gives diagnostics that can be shown, or a module that the verifier accepts.
#![no_main]

use zyn::{Failure, Memory, Options, Zyn};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let options = Options {
        memory: [Memory::Drop, Memory::Gc, Memory::Owned][text.len() % 3],
        optimize: text.len() % 4 != 0,
        comptime_fuel: 10_000,
        advise: true,
        explain: text.len() % 5 == 0,
        ..Options::default()
    };
    // It has no permissions, and the folder does not exist, so no file is read.
    let zyn = Zyn::new();
    let (module, report) = zyn.compile("nowhere/fuzzed.zyn".into(), text.into(), options);
    let shown = report.render(false);
    match module {
        Err(Failure::Internal(refusal)) => panic!("the verifier refused {refusal}"),
        Err(_) => assert!(shown.contains("error"), "it was refused without a reason"),
        Ok(_) => {}
    }
});
