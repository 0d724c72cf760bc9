//! Parts a type's unit into its methods and the rest, so that a program reads only the methods that it names.
//!
//! This goes by layout and not by tokens. An `impl` that is not laid out as `zyn fmt` would stays whole.

use std::ops::Range;

const INDENT: &str = "    ";

pub struct Method {
    pub name: String,
    /// The line that opens its `impl`.
    pub head: Range<usize>,
    /// With its documentation and attributes.
    pub text: Range<usize>,
}

/// The text without the plain `impl`s of the type, and the methods of those.
pub fn part(text: &str, ty: &str) -> (String, Vec<Method>) {
    let (mut rest, mut methods, mut at) = (String::new(), Vec::new(), 0);
    while let Some(line) = text[at..].split_inclusive('\n').next() {
        // The lines of a long string could be taken for code.
        let may_part = opens_plain_impl(line, ty) && !text.contains("\"\"\"");
        match may_part.then(|| methods_below(text, at..at + line.len())).flatten() {
            Some((found, end)) => {
                methods.extend(found);
                at = end;
            }
            None => {
                rest.push_str(line);
                at += line.len();
            }
        }
    }
    (rest, methods)
}

fn opens_plain_impl(line: &str, ty: &str) -> bool {
    let Some(head) = line.strip_prefix("impl").and_then(|rest| rest.trim_end().strip_suffix(" {")) else {
        return false;
    };
    let target = head.split_once("> ").filter(|_| head.starts_with('<')).map_or(head, |parts| parts.1);
    !head.contains(" for ") && target.trim_start().split('<').next() == Some(ty)
}

/// The methods of an `impl`, and where it ends.
fn methods_below(text: &str, head: Range<usize>) -> Option<(Vec<Method>, usize)> {
    let (mut methods, mut at) = (Vec::<Method>::new(), head.end);
    // Where the comments and attributes of the next method began.
    let mut preamble = None;
    for line in text[head.end..].split_inclusive('\n') {
        let start = at;
        at += line.len();
        if line.trim_end() == "}" {
            let is_whole = |method: &Method| {
                let code = &text[method.text.clone()];
                code.matches('{').count() == code.matches('}').count()
            };
            // The checker must know of a destructor from the start.
            let can_wait = methods.iter().all(|method| is_whole(method) && method.name != "drop");
            return can_wait.then_some((methods, at));
        }
        if line.trim().is_empty() {
            continue;
        }
        let code = line.strip_prefix(INDENT)?;
        if let Some(("def", name)) = crate::plugin::declaration(code) {
            let text = preamble.take().unwrap_or(start)..at;
            methods.push(Method { name: name.to_owned(), head: head.clone(), text });
        } else if code.starts_with(['/', '@']) {
            preamble.get_or_insert(start);
        } else {
            (preamble, methods.last_mut()?.text.end) = (None, at);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::part;

    #[test]
    fn each_method_keeps_its_head_and_preamble() {
        let (first, second) =
            ("    /// One.\n    pub def one(self) {\n        1\n    }\n", "    @a\n    def two()\n");
        let text = format!("struct Bag {{}}\nimpl<T: Eq> Bag<T> {{\n{first}\n{second}}}\ndef free() {{}}\n");
        let (rest, methods) = part(&text, "Bag");
        assert_eq!(rest, "struct Bag {}\ndef free() {}\n");
        let found: Vec<_> =
            methods.into_iter().map(|it| (it.name, text[it.head].trim_end(), &text[it.text])).collect();
        let head = "impl<T: Eq> Bag<T> {";
        assert_eq!(found, [("one".to_owned(), head, first), ("two".to_owned(), head, second)]);
    }

    #[test]
    fn other_impls_stay_whole() {
        for text in [
            "impl Show for Bag {\n    def show(self) {}\n}\n",
            "impl Bags {\n    def one(self) {}\n}\n",
            "impl Bag {\n    def drop(self) {}\n}\n",
            "impl Bag {\n  def one(self) {}\n}\n",
            "impl Bag {\n    def one(self) {\n    def inner() {}\n    }\n}\n",
            "impl Bag {\n    def one(self) { \"\"\"\n    def text\n    \"\"\" }\n}\n",
            "impl Bag {\n    def one(self) {}\n",
        ] {
            let (rest, methods) = part(text, "Bag");
            assert_eq!((&*rest, methods.len()), (text, 0));
        }
    }
}
