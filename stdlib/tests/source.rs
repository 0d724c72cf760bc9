//! The library's Zyn source, with the declarations generated for its exports.

use zyn_plugin::Registry;
use zyn_source::{Sources, render};
use zyn_stdlib::STDLIB;

fn registry() -> Registry {
    Registry::new(&[&STDLIB]).unwrap()
}

fn units(registry: &Registry) -> Vec<(String, String)> {
    let sources = registry.keys().into_iter().map(|key| registry.source(registry.find(&key).unwrap()));
    let mut units: Vec<_> = sources.map(|(name, text)| (name, text.into_owned())).collect();
    units.sort();
    units.dedup();
    units
}

#[test]
fn no_name_is_defined_twice() {
    assert_eq!(registry().check_names(), Ok(()));
}

#[test]
fn every_unit_parses() {
    let (mut sources, mut names, mut diagnostics) = (Sources::default(), Default::default(), Vec::new());
    for (name, text) in units(&registry()) {
        let file = sources.add(name, text.clone().into(), false);
        zyn_syntax::parse(file, &text, &mut names, &mut diagnostics);
    }
    assert!(diagnostics.is_empty(), "{}", render(&diagnostics, &sources, false));
}

#[test]
fn every_public_item_has_a_doc_comment() {
    for (name, text) in units(&registry()) {
        for (before, line) in text.lines().zip(text.lines().skip(1)) {
            let is_item = ["def", "struct", "enum", "interface"]
                .iter()
                .any(|kind| line.contains(&format!("pub {kind} ")));
            assert!(!is_item || before.trim_start().starts_with("///"), "{name}: {line}");
        }
    }
}
