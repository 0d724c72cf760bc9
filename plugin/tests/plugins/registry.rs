//! Units, generated declarations and clashes.

use zyn_plugin::Registry;

use crate::sample::SAMPLE;

mod extension {
    zyn_plugin::plugin! {
        pub static EXTENSION = {
            name: "extension",
            version: "1",
            units: { "type:Arc": ["tests/plugins/zyn/more.zyn"], "type:Circle": ["tests/plugins/zyn/more.zyn"] },
        }
    }

    #[zyn_plugin::export(on = "Circle")]
    pub fn turn() -> f64 {
        std::f64::consts::TAU
    }
}

mod same_symbol {
    zyn_plugin::plugin!(pub static RIVAL = { name: "rival", version: "1" });

    #[zyn_plugin::export]
    fn add() {}
}

mod same_name {
    zyn_plugin::plugin!(pub static RIVAL = { name: "rival", version: "1" });

    #[zyn_plugin::export]
    fn circle_helper() {}
}

fn sample() -> Registry {
    Registry::new(&[&SAMPLE]).unwrap()
}

fn text(registry: &Registry, key: &str) -> String {
    registry.source(registry.find(key).unwrap()).1.trim().to_owned()
}

#[test]
fn a_free_function_is_a_unit_of_its_own() {
    let registry = sample();
    assert_eq!(
        text(&registry, "def:add"),
        "/// Adds.\n/// \n/// It wraps.\n@native(\"$$add\") @pure pub def add(a: i64, b: i64) -> i64"
    );
    assert_eq!(
        text(&registry, "def:mixed"),
        "@native(\"$$mixed\") def mixed(pair: (f64, bool), letter: char, byte: u8) -> (u8, char, f64)"
    );
    assert_eq!(
        text(&registry, "def:append"),
        "@native(\"$$append\") @owned(\"out\") def append(letter: char, out: str) -> str"
    );
    assert_eq!(text(&registry, "def:size"), "@native(\"$$size\") def size<K, V>(map: Map<K, V>) -> i64");
    assert_eq!(text(&registry, "def:words"), "@native(\"$$words\") def words(text: str) -> Array<str>");
}

#[test]
fn methods_and_module_functions_join_their_units() {
    let registry = sample();
    assert_eq!(
        text(&registry, "type:Array"),
        "impl<T> Array<T> {\n@native(\"$Array$extend\") @in_place pub def extend(mut self, other: Array<T>)\n}"
    );
    assert_eq!(
        text(&registry, "module:fault"),
        "@native(\"$fault$explode\") pub def explode(code: i64)\n@native(\"$fault$leave\") pub def leave() -> Never"
    );
}

#[test]
fn enums_are_built_by_a_wrapper() {
    let expected = [
        "impl str {",
        "@native(\"$str$number\") def number__flat(text: str) -> (bool, (bool, i64), str)",
        "pub def number(text: str) -> Result<Option<i64>, Error> { let flat = str.number__flat(text); \
         if flat.0 { Ok(if flat.1.0 { Some(flat.1.1) } else { None }) } else { Err(Error { message: flat.2 }) } }",
        "@native(\"$str$tail\") def tail__flat(self) -> (bool, (char, str))",
        "pub def tail(self) -> Option<(char, str)> { let flat = self.tail__flat(); \
         if flat.0 { Some(flat.1) } else { None } }",
        "}",
    ];
    assert_eq!(text(&sample(), "type:str"), expected.join("\n"));
}

#[test]
fn every_key_is_found_and_no_other() {
    let registry = sample();
    let keys = registry.keys();
    assert!(keys.iter().all(|key| registry.find(key).is_some()));
    for key in ["type:Arc", "def:circle_helper"] {
        assert!(keys.iter().any(|known| known == key));
        assert_eq!(registry.find(key), registry.find("type:Circle"));
    }
    for key in
        ["", "core", "def:", "type:", "module:", "def:unit", "def:ad", "type:fault", "module:str", "def:turn"]
    {
        assert_eq!(registry.find(key), None, "{key}");
    }
}

#[test]
fn plugins_add_to_each_other_in_any_order() {
    for plugins in [[&SAMPLE, &extension::EXTENSION], [&extension::EXTENSION, &SAMPLE]] {
        let registry = Registry::new(&plugins).unwrap();
        assert_eq!(registry.find("type:Arc"), registry.find("type:Circle"));
        let source = text(&registry, "type:Circle");
        for part in
            ["unit() -> Circle", "impl Circle { pub def more", "impl Arc { pub def more", "def turn()"]
        {
            assert_eq!(source.matches(part).count(), 1, "{part} in {source}");
        }
    }
}

#[test]
fn a_clash_names_both_plugins() {
    let clash = |rival| Registry::new(&[&SAMPLE, rival]).err().unwrap().to_string();
    assert_eq!(
        clash(&same_symbol::RIVAL),
        "`$$add` is defined twice, by plugin `rival` and by plugin `sample`"
    );
    assert_eq!(
        clash(&same_name::RIVAL),
        "`def:circle_helper` is defined twice, by plugin `rival` and by plugin `sample`"
    );
    assert!(Registry::new(&[&same_symbol::RIVAL, &same_name::RIVAL]).is_err());
}

#[test]
fn an_export_keeps_its_flags() {
    let registry = sample();
    let (add, plugin) = registry.export("$$add").unwrap();
    assert_eq!((plugin.name, plugin.version), ("sample", "1.2.3"));
    assert!(add.describe().is_pure);
    assert!(!registry.export("$$mixed").unwrap().0.describe().is_pure);
}
