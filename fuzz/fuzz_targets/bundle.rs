//! Any bytes are refused, or load and run within their limits.
#![no_main]

use zyn::bytecode::{decode, disassemble, encode, verify};
use zyn::{Output, Zyn};

const HEADER_BYTES: usize = 24;

/// A fuzzer cannot guess a checksum.
fn with_true_header(bytes: &[u8]) -> Vec<u8> {
    let (header, body) = bytes.split_at(HEADER_BYTES.min(bytes.len()));
    let version = &header[..header.len().min(12)];
    [version, &crc32fast::hash(body).to_le_bytes(), &(body.len() as u64).to_le_bytes(), body].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = decode(bytes).or_else(|_| decode(&with_true_header(bytes))) else { return };
    assert_eq!(decode(&encode(&module)).as_ref(), Ok(&module));
    disassemble(&module);
    let module = match verify(module) {
        Ok(module) => module,
        Err(refusal) => return assert!(!refusal.to_string().is_empty()),
    };
    // It has no permissions, so it can touch no file and run no program.
    let mut zyn = Zyn::new();
    zyn.set_fuel(Some(5_000)).set_max_memory(Some(16 << 20));
    let Ok(mut vm) = zyn.load(&module, Vec::new(), Output::captured()) else { return };
    // Fuel does not bound a sleep.
    if !module.imports.iter().any(|import| ["$time$pause", "$logic$wait"].contains(&&*import.symbol)) {
        vm.run();
    }
});
