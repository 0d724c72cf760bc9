//! Finds the name that a misspelt one was meant to be.

/// Longer names are not typed by hand, and comparing them costs the square of their length.
const LONGEST_COMPARED: usize = 64;

/// The candidate closest to `name`, if a slip of the hand explains the difference. Letter case counts
/// for less than any other change, and ties go to the first in alphabetical order.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_COMPARED {
        return None;
    }
    let wanted = folded(name);
    let length = wanted.chars().count();
    let allowed = ((length + 1) / 3).min(length.saturating_sub(1));
    candidates
        .into_iter()
        .filter(|&candidate| candidate != name && !candidate.is_empty())
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed + 3)
        .map(|candidate| (strsim::osa_distance(&wanted, &folded(candidate)), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, candidate)| (distance, strsim::osa_distance(name, candidate), candidate))
        .map(|(_, candidate)| candidate)
}

/// Makes `isEmpty` and `is_empty` alike.
fn folded(name: &str) -> String {
    name.chars().filter(|&c| c != '_').flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn finds_slips() {
        assert_eq!(nearest("totl", ["count", "total"]), Some("total"));
        assert_eq!(nearest("lne", ["len", "line_count"]), Some("len"));
        assert_eq!(nearest("isEmpty", ["empty", "is_empty"]), Some("is_empty"));
        assert_eq!(nearest("X", ["y", "x"]), Some("x"));
        assert_eq!(nearest("Poin", ["point", "Point"]), Some("Point"));
    }

    #[test]
    fn offers_nothing_far_fetched() {
        assert_eq!(nearest("x", ["y", "z"]), None);
        assert_eq!(nearest("width", ["height", "width"]), None);
    }
}
