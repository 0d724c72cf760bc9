//! What Zyn writes for the names and idioms of other languages.

pub fn name(name: &str) -> Option<&'static str> {
    Some(match name {
        "null" | "nil" | "NULL" | "Null" | "Nil" | "nullptr" | "undefined" | "none" => {
            "Zyn has no null. An absent value is `None`, of an `Option`."
        }
        "True" | "TRUE" => "Zyn spells it `true`.",
        "False" | "FALSE" => "Zyn spells it `false`.",
        "this" => "Zyn spells it `self`.",
        "len" | "length" | "size" => "The length is a method: `x.len()`.",
        "println" | "printf" | "puts" | "echo" | "console" => {
            "Zyn spells it `print(...)`, which ends the line."
        }
        "eprint" | "eprintln" => "Zyn spells it `io.eprint(...)`.",
        "format" | "sprintf" => "Use an f-string: `f\"{x}\"`.",
        "int" | "Int" | "tonumber" | "parseInt" => {
            "`x as i64` converts a number, and `text.parse<i64>()` reads one."
        }
        "float" | "Float" | "Double" | "parseFloat" => {
            "`x as f64` converts a number, and `text.parse<f64>()` reads one."
        }
        "String" | "string" | "tostring" | "repr" => "Text is a `str`. `x.to_str()` gives any value as text.",
        "Vec" | "vec" | "list" | "List" => {
            "Zyn has `Array`: `[]`, `[1, 2]`, `[0; n]`, or `stream.collect()`."
        }
        "dict" | "Dict" | "HashMap" | "BTreeMap" => "Zyn has `Map`: `[:]`, `[\"a\": 1]`.",
        "set" | "HashSet" | "BTreeSet" => "Zyn has `Set`: `Set.new()`.",
        "VecDeque" | "deque" => "Zyn has `Deque`: `Deque.new()`.",
        "BinaryHeap" | "heapq" => "Zyn has `Heap`: `Heap.new()`.",
        "Box" | "Rc" => "Zyn boxes recursive types by itself. To share a struct, declare it `@reference`.",
        "min" | "max" => "It is a method: `a.min(b)`, `a.max(b)`, `xs.max()`.",
        "abs" | "sqrt" | "pow" | "floor" | "ceil" | "round" | "sin" | "cos" | "tan" | "exp" | "log" => {
            "It is a method of numbers, as in `x.abs()`."
        }
        "sum" | "sorted" | "reversed" | "enumerate" | "zip" | "map" | "filter" | "any" | "all" => {
            "It is a method of arrays and streams, as in `xs.sum()`."
        }
        "exit" | "quit" => "Zyn spells it `os.exit(status)`.",
        "sys" | "argv" => "The command line is `os.args()`.",
        "open" => "Zyn has `fs.read(path)`, `fs.lines(path)` and `fs.write(path, text)`.",
        "re" => "The module is `regex`, as in `regex.is_match(pattern, text)`.",
        "subprocess" => "`os.run([\"ls\", \"-l\"])` runs a program.",
        "shutil" | "pathlib" | "glob" => "The module `fs` has files and paths, as in `fs.glob(pattern)`.",
        "type" | "typeof" => "Zyn spells it `type_of(x)`.",
        "pairs" => "`for (key, value) in map` goes over a map.",
        "ipairs" => "`for (i, x) in xs.enumerate()` goes over an array, counting from 0.",
        "table" => "Arrays and maps have methods, as in `xs.push(x)`, `xs.sort()` and `xs.join(\", \")`.",
        "isinstance" => "Types are known before the program runs. For one of several, `match` on an enum.",
        "ord" => "`c as i64` is a character's code.",
        "chr" => "`char.from_code(n)` gives the character with a code.",
        "__name__" => "Top-level code needs no guard. A `def main()` runs last, and only in the main file.",
        "todo" | "unreachable" | "unimplemented" | "error" => "`panic(\"text\")` stops the program.",
        "require" => "Zyn spells it `import name`.",
        "Less" | "Equal" | "Greater" => "Outside a pattern, a variant needs its enum: `Ordering.Less`.",
        "_" => "`_` stands for an ignored value in a pattern, and cannot be read.",
        "pass" => "An empty block is `{}`.",
        _ => return None,
    })
}

pub fn type_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "int" | "Int" | "Integer" | "long" | "i8" | "i16" | "i32" | "i128" | "isize" | "u16" | "u32"
        | "u64" | "usize" => "Zyn's integer is `i64`.",
        "float" | "Float" | "double" | "Double" | "f32" | "number" => "Zyn's float is `f64`.",
        "String" | "string" | "Str" => "Zyn spells it `str`.",
        "boolean" | "Boolean" | "Bool" => "Zyn spells it `bool`.",
        "byte" => "Zyn spells it `u8`.",
        "void" | "Void" | "Unit" | "None" => "The type of no value is `()`.",
        "Vec" | "list" | "List" | "array" => "Zyn spells it `Array<T>`.",
        "dict" | "Dict" | "Dictionary" | "HashMap" | "BTreeMap" => "Zyn spells it `Map<K, V>`.",
        "set" | "HashSet" | "BTreeSet" => "Zyn spells it `Set<T>`.",
        "Optional" | "Maybe" => "Zyn spells it `Option<T>`.",
        "Iterator" | "Iterable" => "Zyn spells it `Stream<T>`.",
        "Display" | "Debug" | "ToString" => "Zyn spells it `Show`, with `def show(self) -> str`.",
        "PartialEq" | "Equatable" => "Zyn spells it `Eq`.",
        "PartialOrd" | "Comparable" => "Zyn spells it `Ord`.",
        "Hashable" => "Zyn spells it `Hash`.",
        "Clone" | "Copy" => "Every value can be copied, so no bound is needed.",
        "Drop" => "A destructor is `def drop(self)` in the plain `impl` of a `@reference` struct.",
        "any" | "Any" | "object" | "Object" => "Use a type parameter, an enum or an interface.",
        "Fn" | "FnMut" | "Callable" | "function" | "Function" => "A function type is `def(A, B) -> C`.",
        "tuple" | "Tuple" => "A tuple type is `(A, B)`.",
        "Never" => "Only the result of a `def` can be `Never`.",
        "Box" | "Rc" | "VecDeque" | "BinaryHeap" => return self::name(name),
        _ => return None,
    })
}

/// The names that Zyn's library may have for another language's method.
pub fn method(name: &str) -> &'static [&'static str] {
    match name {
        "append" | "add" | "push" | "push_back" | "put" => &["push", "push_back", "insert"],
        "length" | "size" => &["len"],
        "includes" | "has" | "contains_key" | "has_key" => &["contains"],
        "to_string" | "toString" | "str" => &["to_str"],
        "upper" | "to_uppercase" | "toUpperCase" | "uppercased" => &["to_upper"],
        "lower" | "to_lowercase" | "toLowerCase" | "lowercased" => &["to_lower"],
        "strip" => &["trim"],
        "delete" | "discard" | "erase" => &["remove"],
        "entries" => &["items"],
        "reduce" => &["fold"],
        "rev" => &["reversed"],
        "sort_by_key" => &["sort_by"],
        "sorted_by_key" => &["sorted_by"],
        "min_by_key" => &["min_by"],
        "max_by_key" => &["max_by"],
        "concat" => &["flatten"],
        "update" | "add_all" => &["extend"],
        "popleft" | "shift" => &["pop_front"],
        "appendleft" | "unshift" => &["push_front"],
        "lstrip" => &["trim_start"],
        "rstrip" => &["trim_end"],
        "splitlines" => &["lines"],
        "as_bytes" | "encode" => &["bytes"],
        "to_ascii_uppercase" => &["to_upper"],
        "to_ascii_lowercase" => &["to_lower"],
        "is_uppercase" => &["is_upper"],
        "is_lowercase" => &["is_lower"],
        "isspace" => &["is_whitespace"],
        "len" => &["count"],
        "nth" => &["get"],
        "index" | "indexOf" | "index_of" => &["find", "position"],
        "powi" | "powf" => &["pow"],
        "is_alphabetic" | "is_ascii_alphabetic" => &["is_alpha"],
        "is_ascii_digit" | "is_numeric" => &["is_digit"],
        _ => &[],
    }
}

/// For a method that has no counterpart of another name. `owner` is a type of the library.
pub fn idiom(owner: &str, name: &str) -> Option<&'static str> {
    Some(match (owner, name) {
        (_, "clone" | "copy" | "cloned" | "copied" | "to_owned" | "to_vec" | "as_str") => {
            "Assigning or passing a value copies it already; leave this out."
        }
        ("Array" | "Stream" | "Set" | "Deque", "iter" | "into_iter") => {
            "It has the sequence methods itself; leave this out."
        }
        ("Map", "iter" | "into_iter") => {
            "`for (key, value) in map` goes over it, and `.items()` gives the pairs."
        }
        ("Array", "iter_mut") => "`for mut x in xs` changes each element in place.",
        ("Array" | "Map", "get_mut" | "last_mut") => "An element is changed in place: `xs[i].x = 1`.",
        ("Map", "setdefault") => "`map.entry(key, default)` is the value of a key, inserted if it is absent.",
        ("str", "format") => "Use an f-string: `f\"{x} and {y}\"`.",
        ("str", "join") => "The parts come first: `parts.join(\", \")`.",
        ("str" | "Array", "substring" | "substr" | "sub") => "A slice is `text[start..end]`.",
        ("str", "reverse" | "reversed" | "rev") => "Write `text.chars().reversed().join(\"\")`.",
        ("str", "ljust" | "rjust" | "center" | "zfill") => {
            "An f-string pads: `f\"{text:<8}\"`, `f\"{n:05}\"`."
        }
        ("Option" | "Result", "unwrap_or_default") => "Name the default: `value ?? 0`.",
        _ => return None,
    })
}

/// For a method of the library that has another number of arguments elsewhere.
pub fn arity(name: &str, given: usize) -> Option<&'static str> {
    Some(match (name, given) {
        ("split", 0) => "Give it a separator, or use `split_whitespace()`.",
        ("get", 2) => "The default goes after it: `map.get(key) ?? default`.",
        ("round", 1) => "An f-string rounds to a number of digits: `f\"{x:.2}\"`.",
        ("pop", 1) => "`remove(index)` takes out any element.",
        ("count", 1) => "To count some of the elements, write `.filter(|x| ...).count()`.",
        ("sort" | "sorted" | "min" | "max", 1) => {
            "To go by a key, use `sort_by`, `sorted_by`, `min_by` or `max_by`."
        }
        _ => return None,
    })
}
