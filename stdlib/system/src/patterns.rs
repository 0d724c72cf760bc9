//! Regular expressions. A script's `Regex` is only its text, which makes it a plain value and these exports
//! pure. The compiled forms are kept here, by that text.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::HashMap;
use regex::{Match, Regex};
use zyn_plugin::{Context, Stop, Str, export};

/// Compiled patterns that are kept.
const KEPT_PATTERNS: usize = 1024;

/// The crate limits what a pattern compiles to, but not what parsing takes: up to 6 KiB for each `\w`.
const PATTERN_BYTES: usize = 128 << 10;

#[derive(Default)]
struct Compiled {
    positions: HashMap<Box<str>, usize>,
    patterns: Vec<Rc<Regex>>,
    evictions: usize,
}

impl Compiled {
    fn get(&mut self, pattern: &str) -> Result<Rc<Regex>, String> {
        if let Some(&at) = self.positions.get(pattern) {
            return Ok(self.patterns[at].clone());
        }
        if pattern.len() > PATTERN_BYTES {
            return Err(format!("a pattern is longer than the limit of {} KiB", PATTERN_BYTES >> 10));
        }
        let regex = Rc::new(Regex::new(pattern).map_err(|error| refusal(pattern, &error))?);
        if self.patterns.len() < KEPT_PATTERNS {
            self.positions.insert(pattern.into(), self.patterns.len());
            self.patterns.push(regex.clone());
            return Ok(regex);
        }
        // Dropping one at random keeps most of a cycle that is a little too long; dropping the oldest keeps none.
        self.evictions += 1;
        let at = self.positions.hasher().hash_one(self.evictions) as usize % KEPT_PATTERNS;
        self.positions.remove(self.patterns[at].as_str());
        self.positions.insert(pattern.into(), at);
        self.patterns[at] = regex.clone();
        Ok(regex)
    }
}

fn refusal(pattern: &str, error: &regex::Error) -> String {
    let reason = match error {
        regex::Error::CompiledTooBig(bytes) => {
            format!("it compiles to more than the limit of {} MiB", bytes >> 20)
        }
        // The lines before the last repeat the pattern.
        _ => error.to_string().rsplit("\nerror: ").next().unwrap_or_default().to_owned(),
    };
    format!("cannot use the pattern `{pattern}`: {reason}")
}

fn try_compiled(context: &Context, pattern: &str) -> Result<Rc<Regex>, String> {
    context.state::<RefCell<Compiled>>().borrow_mut().get(pattern)
}

fn compiled(context: &Context, pattern: &str) -> Result<Rc<Regex>, Stop> {
    try_compiled(context, pattern).map_err(Stop::panic)
}

fn span(found: Match) -> (i64, i64) {
    (found.start() as i64, found.end() as i64)
}

/// The match that follows one which ended at `previous`, or the first if that is negative. As in the
/// crate's iterators, an empty match does not count where the one before it ended.
fn following<F>(
    text: &str,
    previous: i64,
    search: impl Fn(usize) -> Option<F>,
    end: impl Fn(&F) -> usize,
) -> Option<F> {
    let Ok(start) = usize::try_from(previous) else { return search(0) };
    let rest = text.get(start..)?;
    let found = search(start)?;
    if end(&found) > start { Some(found) } else { search(start + rest.chars().next()?.len_utf8()) }
}

#[export(on = "Regex", pure)]
fn validate(context: &Context, pattern: &str) -> Result<(), String> {
    try_compiled(context, pattern).map(drop)
}

#[export(on = "Regex", pure)]
fn occurs(context: &Context, pattern: &str, text: &str) -> Result<bool, Stop> {
    Ok(compiled(context, pattern)?.is_match(text))
}

#[export(on = "Regex", pure)]
fn next_span(
    context: &Context,
    pattern: &str,
    text: &str,
    previous: i64,
) -> Result<Option<(i64, i64)>, Stop> {
    let regex = compiled(context, pattern)?;
    Ok(following(text, previous, |start| regex.find_at(text, start), Match::end).map(span))
}

/// The start and the end of each group, both -1 if it took no part. Empty if there is no match.
#[export(on = "Regex", pure)]
fn next_spans(context: &Context, pattern: &str, text: &str, previous: i64) -> Result<Vec<i64>, Stop> {
    let regex = compiled(context, pattern)?;
    let found = following(text, previous, |start| regex.captures_at(text, start), |it| it.get_match().end());
    let groups = found.iter().flat_map(|captures| captures.iter());
    Ok(groups.flat_map(|group| <[i64; 2]>::from(group.map_or((-1, -1), span))).collect())
}

#[export(on = "Regex", pure)]
fn group_number(context: &Context, pattern: &str, name: &str) -> Result<Option<i64>, Stop> {
    Ok(compiled(context, pattern)?.capture_names().position(|known| known == Some(name)).map(|at| at as i64))
}

/// Replaces the first `count` matches.
#[export(on = "Regex", pure)]
fn substitute<'h>(
    context: &'h Context,
    pattern: &str,
    text: &str,
    template: &str,
    count: i64,
) -> Result<Str<'h>, Stop> {
    let (regex, count) = (compiled(context, pattern)?, count.max(0) as usize);
    let (mut out, mut copied) = (Str::with_capacity(context.heap(), text.len())?, 0);
    let mut replace = |found: Match, replacement: &str| {
        out.push_str(&text[std::mem::replace(&mut copied, found.end())..found.start()])?;
        out.push_str(replacement)
    };
    if template.contains('$') {
        check_groups(&regex, template)?;
        let (mut expanded, most_groups) = (String::new(), template.matches('$').count());
        for captures in regex.captures_iter(text).take(count) {
            context.check_room(captures.get_match().len().saturating_mul(most_groups))?;
            expanded.clear();
            captures.expand(template, &mut expanded);
            replace(captures.get_match(), &expanded)?;
        }
    } else {
        regex.find_iter(text).take(count).try_for_each(|found| replace(found, template))?;
    }
    out.push_str(&text[copied..])?;
    Ok(out)
}

/// The crate would put nothing in place of a group that does not exist, such as the `1a` of `$1a`.
fn check_groups(regex: &Regex, mut template: &str) -> Result<(), Stop> {
    while let Some((_, rest)) = template.split_once('$') {
        let braced = rest.strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let bare = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (name, after) = braced.unwrap_or(rest.split_at(bare));
        let exists = match name.parse::<usize>() {
            Ok(number) => number < regex.captures_len(),
            Err(_) => regex.capture_names().any(|known| known == Some(name)),
        };
        if !exists && (braced.is_some() || !name.is_empty()) {
            let remedy = "write `${1}` to end a name, and `$$` for a dollar sign";
            return Err(Stop::panic(format!("the pattern `{regex}` has no group `{name}`; {remedy}")));
        }
        template = rest.strip_prefix('$').unwrap_or(after);
    }
    Ok(())
}

/// At most `count` pieces.
#[export(on = "Regex", pure)]
fn pieces<'t>(context: &Context, pattern: &str, text: &'t str, count: i64) -> Result<Vec<&'t str>, Stop> {
    Ok(compiled(context, pattern)?.splitn(text, count.max(0) as usize).collect())
}

/// A pattern that matches exactly `text`; `""` for `""`.
#[export(module = "regex", pure)]
pub fn escape(text: &str) -> String {
    regex::escape(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_compiled_once() {
        let mut compiled = Compiled::default();
        let first = compiled.get("a+").unwrap();
        compiled.get("b+").unwrap();
        assert!(Rc::ptr_eq(&first, &compiled.get("a+").unwrap()));
    }

    #[test]
    fn only_so_many_are_kept() {
        let mut compiled = Compiled::default();
        for number in (0..KEPT_PATTERNS + 50).chain(0..100) {
            assert_eq!(compiled.get(&number.to_string()).unwrap().as_str(), number.to_string());
        }
        assert_eq!((compiled.patterns.len(), compiled.positions.len()), (KEPT_PATTERNS, KEPT_PATTERNS));
    }

    #[test]
    fn stepping_finds_what_the_crates_iterator_does() {
        for pattern in ["", "a*", "a*?", r"\b", "é|", "^", "$", "b|a*", "(?m)^.?"] {
            let regex = Regex::new(pattern).unwrap();
            for text in ["", "a", "baaéa b", "éé", "a\n\nb"] {
                let next = |previous| following(text, previous, |at| regex.find_at(text, at), Match::end);
                let stepped = std::iter::successors(next(-1), |found| next(found.end() as i64));
                assert!(stepped.eq(regex.find_iter(text)), "{pattern} in {text}");
            }
        }
    }
}
