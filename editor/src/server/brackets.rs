//! The brackets around the cursor, in code that is still being typed.

pub struct Bracket {
    pub offset: usize,
    pub closer: char,
    pub commas: u32,
    is_format: bool,
}

/// The brackets and f-strings that are open at the end of some code, or `None` in a comment or other text.
pub fn open_brackets(code: &str) -> Option<Vec<Bracket>> {
    let (mut open, mut skip_to) = (Vec::<Bracket>::new(), 0);
    for (offset, c) in code.char_indices() {
        if offset < skip_to {
            continue;
        }
        let (rest, innermost) = (&code[offset..], open.last().map(|it| (it.closer, it.is_format)));
        let mut push = |closer, is_format| open.push(Bracket { offset, closer, commas: 0, is_format });
        match (innermost, c) {
            (Some(('"', _)), '\\') => skip_to = offset + 2,
            (Some(('"', true)), '{') if rest.starts_with("{{") => skip_to = offset + 2,
            (Some(('"', true)), '{') => push('}', false),
            (Some((closer, _)), _) if c == closer => _ = open.pop(),
            (Some(('"', _)), _) => {}
            (_, '"') if code[..offset].trim_end_matches('#').ends_with('r') => {
                let hashes = &code[code[..offset].trim_end_matches('#').len()..offset];
                skip_to = offset + rest[1..].find(&format!("\"{hashes}"))? + 2;
            }
            (_, '"') => push('"', code[..offset].ends_with('f')),
            (_, '(') => push(')', false),
            (_, '[') => push(']', false),
            (_, '{') => push('}', false),
            (_, ',') => open.last_mut().into_iter().for_each(|it| it.commas += 1),
            (_, '/') if rest.starts_with("//") => skip_to = offset + rest.find('\n')?,
            (_, '\'') if rest.starts_with("'\\") => skip_to = offset + 4,
            (_, '\'') if rest.as_bytes().get(2) == Some(&b'\'') => skip_to = offset + 3,
            // The commas between a closure's bars part no arguments.
            (_, '|') if code[..offset].trim_end().ends_with(['(', ',']) => {
                skip_to = offset + rest[1..].find(['|', '\n']).map_or(0, |bar| bar + 2);
            }
            _ => {}
        }
    }
    open.last().is_none_or(|it| it.closer != '"').then_some(open)
}
