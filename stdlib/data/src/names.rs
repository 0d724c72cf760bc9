//! From the names in a file, and those of a struct's fields, to the names by which they meet.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

/// In lower case, with `_` for each run of other characters than letters and digits, and none at an end.
pub fn normalized(written: &str) -> String {
    let is_kept = |c: char| c != '_' && unicode_ident::is_xid_continue(c);
    let lower = written.to_lowercase();
    lower.split(|c| !is_kept(c)).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

fn unnamed(position: usize) -> String {
    format!("column_{}", position + 1)
}

/// Normalized and unique. A repeated name gets the first suffix that no column has for its own name.
pub fn distinct(written: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let name =
        |(position, written): (usize, String)| if written.is_empty() { unnamed(position) } else { written };
    let mut names: Vec<String> =
        written.into_iter().map(|name| normalized(name.as_ref())).enumerate().map(name).collect();
    // The last suffix that each name was given; 0 until a column has it.
    let mut suffixes: HashMap<String, usize> = names.iter().map(|name| (name.clone(), 0)).collect();
    for name in &mut names {
        let mut suffix = suffixes[name] + 1;
        let base = name.clone();
        while suffix > 1 {
            *name = format!("{base}_{suffix}");
            match suffixes.entry(name.clone()) {
                Entry::Occupied(_) => suffix += 1,
                Entry::Vacant(free) => {
                    free.insert(1);
                    break;
                }
            }
        }
        suffixes.insert(base, suffix);
    }
    names
}

/// The fields that only their spelling tells from another, such as `m` and `M`: each position and heading.
pub fn look_alikes(fields: &[&str]) -> Vec<(usize, String)> {
    let mut counts: HashMap<String, usize> = HashMap::default();
    fields.iter().for_each(|field| *counts.entry(normalized(field)).or_default() += 1);
    let is_alike = |field: &str| !field.is_empty() && counts[&normalized(field)] > 1;
    (0..fields.len()).filter(|&at| is_alike(fields[at])).map(|at| (at, heading(at, fields[at]))).collect()
}

/// A field's name cannot start with a digit, so the field of the column `2024` is `_2024`.
pub fn field_name(column: &str) -> String {
    if column.starts_with(unicode_ident::is_xid_start) { column.to_owned() } else { format!("_{column}") }
}

/// What a field is stored under. Those of a tuple have no names.
pub fn heading(position: usize, field: &str) -> String {
    match field.strip_prefix('_') {
        Some(column) if column.starts_with(char::is_numeric) => column.to_owned(),
        _ if field.is_empty() => unnamed(position),
        _ => field.to_owned(),
    }
}

/// `` `a`, `b` ``, cut short if there are many.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let cut = |name: &str| format!("`{}`", &name[..name.floor_char_boundary(60)]);
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| cut(name.as_ref())).collect();
    shown.join(", ") + if names.len() > SHOWN { ", ..." } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_all_but_letters_and_digits() {
        let cases = [
            (" Unit  Price (€) ", "unit_price"),
            ("\u{feff}ID", "id"),
            ("__a__b__", "a_b"),
            ("Größe", "größe"),
            ("数量", "数量"),
            ("m²", "m"),
            ("%", ""),
        ];
        for (written, name) in cases {
            assert_eq!(normalized(written), name);
        }
    }

    #[test]
    fn a_suffix_never_takes_the_name_of_another_column() {
        assert_eq!(distinct(["a", "A", "a_2", "a", "a 2"]), ["a", "a_3", "a_2", "a_4", "a_2_2"]);
        assert_eq!(distinct(["", "column 1", "?"]), ["column_1", "column_1_2", "column_3"]);
    }
}
