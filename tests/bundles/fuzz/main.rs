//! Mutates real bundles, and runs those that the loader and the verifier let through. A run may panic
//! or never end, but must not crash, reach a Rust panic or lose a count.
//!
//! | Variable | Default | Meaning |
//! |---|---|---|
//! | `ZYN_FUZZ_CASES` | 2000 | The number of cases |
//! | `ZYN_FUZZ_FIRST` | 0 | The number of the first case, which is its seed |
//! | `ZYN_FUZZ_MS` | 50 | The processor time after which a run counts as endless |
//! | `ZYN_FUZZ_NATIVE` | 0 | Of each 100 cases, how many also run as machine code, which must do the same |

mod corpus;
mod edits;
mod engines;
mod sandbox;
#[path = "../scripts.rs"]
mod scripts;
mod snippet;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use corpus::Corpus;
use fastrand::Rng;
use libtest_mimic::{Arguments, Failed, Trial};
use zyn::Zyn;
use zyn_bytecode::{decode, disassemble, encode, verify};

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|error| panic!("{name}: {error}")))
}

fn mutant(corpus: &Corpus, rng: &mut Rng) -> Vec<u8> {
    let mut module = corpus.any_module(rng).clone();
    match rng.u8(..4) {
        0 => return edits::damage(encode(&module), rng),
        1 | 2 => return encode(&snippet::insert(module, corpus, rng)),
        _ => {}
    }
    // An edit that is refused is undone, so that the rest pile up. Only the last may stay.
    for left in (0..rng.usize(1..12)).rev() {
        let mut edited = module.clone();
        match rng.u8(..8) {
            0 => edited = snippet::insert(edited, corpus, rng),
            1 | 2 => edits::edit_tables(&mut edited, corpus, rng),
            _ => edits::edit_code(&mut edited, rng),
        }
        match edits::verify_with_repairs(edited) {
            Ok(verified) if corpus.zyn.check_imports(&verified).is_ok() => module = verified.into_module(),
            Ok(verified) if left == 0 => module = verified.into_module(),
            Err(refusal) if left == 0 && rng.u8(..4) == 0 => module = *refusal.module,
            _ => {}
        }
    }
    encode(&module)
}

/// What became of a bundle, or how it crashed.
#[cfg_attr(not(feature = "native"), expect(unused_variables))]
fn try_bundle(zyn: &Zyn, bundle: &[u8], patience: Duration, is_native: bool) -> Result<&'static str, String> {
    let Ok(module) = decode(bundle) else { return Ok("refused by the decoder") };
    assert_eq!(decode(&encode(&module)).as_ref(), Ok(&module));
    disassemble(&module);
    let module = match verify(module) {
        Ok(module) => module,
        Err(refusal) => {
            assert!(!format!("{refusal:?}").is_empty());
            return Ok("refused by the verifier");
        }
    };
    if zyn.check_imports(&module).is_err() {
        return Ok("refused by the linker");
    }
    // The sandbox bounds time and memory, and does not protect the machine.
    let is_harmful = |symbol: &str| {
        ["$fs$", "$RowWriter$", "$os$run_command"].iter().any(|start| symbol.starts_with(start))
    };
    if module.imports.iter().any(|import| is_harmful(&import.symbol)) {
        return Ok("kept from files and programs");
    }
    let fate = match sandbox::contain(patience, || engines::interpret(zyn, &module).0.panics.is_empty())? {
        Some(true) => "ran to the end",
        Some(false) => "ran to a panic",
        None => return Ok("ran out of time"),
    };
    #[cfg(feature = "native")]
    if is_native {
        // Most of this is for the translation.
        return Ok(match sandbox::contain(100 * patience, || engines::compare_with_native(zyn, &module))? {
            Some(true) => "ran alike on both engines",
            Some(false) => "ran on both engines",
            None => "ran out of time as machine code",
        });
    }
    Ok(fate)
}

fn fuzz() -> Result<(), Failed> {
    let (first, count) = (setting("ZYN_FUZZ_FIRST", 0), setting("ZYN_FUZZ_CASES", 2000));
    let patience = Duration::from_millis(setting("ZYN_FUZZ_MS", 50));
    let native_share = setting("ZYN_FUZZ_NATIVE", 0);
    let corpus = Corpus::compile();
    let mut tally: BTreeMap<&str, u64> = BTreeMap::new();
    for case in first..first + count {
        let bundle = mutant(&corpus, &mut Rng::with_seed(case));
        let fate = try_bundle(&corpus.zyn, &bundle, patience, case % 100 < native_share).or_else(|how| {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{case}.zbc"));
            eprintln!("case {case}: {how}; kept as {}", kept.display());
            fs::write(kept, &bundle).map(|()| "crashed")
        })?;
        *tally.entry(fate).or_default() += 1;
    }
    println!("{tally:#?}");
    let ran: u64 = tally.iter().filter(|(fate, _)| fate.starts_with("ran")).map(|(_, count)| count).sum();
    match tally.get("crashed") {
        Some(crashes) => Err(format!("{crashes} cases crashed").into()),
        None if count >= 100 && ran < count / 4 => Err("too few cases got as far as running".into()),
        None => Ok(()),
    }
}

fn main() {
    // One thread, because the test forks.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, vec![Trial::test("mutated_bundles_are_refused_or_run_safely", fuzz)])
        .exit();
}
