//! What valid text parses to.

use zyn_syntax::ast::*;

use crate::{Parsed, parse_valid};

/// An expression with its grouping spelt out.
fn show(parsed: &Parsed, id: ExprId) -> String {
    let one = |id: &ExprId| show(parsed, *id);
    let maybe = |id: &Option<ExprId>| id.as_ref().map(one).unwrap_or_default();
    let name = |name: &Name, types: &[TypeId]| match types.len() {
        0 => parsed.names.text(name.symbol).to_string(),
        count => format!("{}<{count}>", parsed.names.text(name.symbol)),
    };
    let all = |arguments: &[Argument]| arguments.iter().map(|a| one(&a.value)).collect::<Vec<_>>().join(", ");
    match &parsed.ast[id].kind {
        ExprKind::Literal(Literal::Int(value)) => value.to_string(),
        ExprKind::Literal(Literal::Float(value)) => format!("{value:?}"),
        ExprKind::Literal(Literal::Char(value)) => format!("{value:?}"),
        ExprKind::Literal(Literal::Str(value)) => format!("{value:?}"),
        ExprKind::Name { name: n, type_arguments } => name(n, type_arguments),
        ExprKind::Paren(inner) => one(inner),
        ExprKind::Field { base, name: n, type_arguments } => {
            format!("{}.{}", one(base), name(n, type_arguments))
        }
        ExprKind::TupleField { base, index, .. } => format!("({}.{index})", one(base)),
        ExprKind::Call { callee, arguments } => format!("{}({})", one(callee), all(arguments)),
        ExprKind::MethodCall(call) => {
            format!(
                "{}.{}({})",
                one(&call.receiver),
                name(&call.name, &call.type_arguments),
                all(&call.arguments)
            )
        }
        ExprKind::Try(operand) => format!("{}?", one(operand)),
        ExprKind::Unary { op, operand } => format!("{op:?}({})", one(operand)),
        ExprKind::Await(operand) => format!("Await({})", one(operand)),
        ExprKind::Cast { operand, .. } => format!("Cast({})", one(operand)),
        ExprKind::Binary { op, left, right, .. } => format!("({} {} {})", one(left), op.text(), one(right)),
        ExprKind::Range { start, end, .. } => format!("({}..{})", maybe(start), maybe(end)),
        ExprKind::Assign { op, target, value, .. } => {
            format!("({} {}= {})", one(target), op.map_or("", BinaryOp::text), one(value))
        }
        ExprKind::Closure { params, body, .. } => format!("|{}| {}", params.len(), one(body)),
        ExprKind::Block { stmts, tail } => format!("{{{}: {}}}", stmts.len(), maybe(tail)),
        ExprKind::If { condition, then, otherwise } => {
            format!("If({}, {}, {})", one(&condition.value), one(then), maybe(otherwise))
        }
        ExprKind::Struct(literal) => format!("Struct({})", literal.fields.len()),
        ExprKind::Format(pieces) => (pieces.iter())
            .map(|piece| match piece {
                FormatPiece::Text(text) => format!("{text:?}"),
                FormatPiece::Value { value, spec: None } => format!("<{}>", one(value)),
                FormatPiece::Value { value, spec: Some(s) } => {
                    format!(
                        "<{}|{}|{}|{}|{}>",
                        one(value),
                        s.fill,
                        s.options,
                        maybe(&s.width),
                        maybe(&s.precision)
                    )
                }
            })
            .collect(),
        other => panic!("no test shows {other:?}"),
    }
}

#[track_caller]
fn check(text: &str, expected: &str) {
    let parsed = parse_valid(text);
    let shown = parsed.ast.top_level.iter().map(|&stmt| match parsed.ast[stmt].kind {
        StmtKind::Expr(value) | StmtKind::Let { value, .. } => show(&parsed, value),
        StmtKind::Item(_) => "item".to_owned(),
    });
    assert_eq!(shown.collect::<Vec<_>>().join("; "), expected);
}

#[test]
fn precedence() {
    check(
        "a || b && c == d ?? e | f ^ g & h << i + j * k",
        "(a || (b && (c == (d ?? (e | (f ^ (g & (h << (i + (j * k))))))))))",
    );
    check(
        "a * b + c >> d & e ^ f | g ?? h >= i && j || k",
        "((((((((((a * b) + c) >> d) & e) ^ f) | g) ?? h) >= i) && j) || k)",
    );
    check("a - b - c", "((a - b) - c)");
    check("a ?? b ?? c + 1 == d", "((a ?? (b ?? (c + 1))) == d)");
    check("-a.b? as f64 * 2", "(Cast(Neg(a.b?)) * 2)");
    check("await a + await b", "(Await(a) + Await(b))");
    check("a || b..c + 1", "((a || b)..(c + 1))");
    check("f(|x| n += x + 1, || 2)", "f(|1| (n += (x + 1)), |0| 2)");
    check("|a||b| a", "|1| |1| a");
    check("f()??.g() ?? 1", "(f()??.g() ?? 1)");
}

#[test]
fn newlines() {
    check("a\n-b\n(c)", "a; Neg(b); c");
    check("a +\nb\n  // note\n  .c()", "(a + b.c())");
    check("f(a\n- b, |x| { x\n-x })", "f((a - b), |1| {1: Neg(x)})");
    check("x =\r\n1\r\n", "(x = 1)");
    check("if a { b }\nelse { c; }", "If(a, {0: b}, {1: })");
    check("if a { b } else { c } - 1", "(If(a, {0: b}, {0: c}) - 1)");
    check("if a { b } (c)", "If(a, {0: b}, ); c");
    check("a..\nb", "(a..); b");
}

#[test]
fn angle_brackets() {
    check("f<A, Map<B, C>>(x)", "f<2>(x)");
    check("m.Stack<def(A) -> (B, C)>.new()", "m.Stack<1>.new()");
    check("f(a < b, c > d)", "f((a < b), (c > d))");
    check("a < b >> (c)", "(a < (b >> c))");
    check("a < size_of<T>()", "(a < size_of<1>())");
    check("a as i64 < b", "(Cast(a) < b)");
    check("a >>= b", "(a >>= b)");
    check("let a: A<B<C>>= d", "d");
    check("type A = B<C>\n(d)", "item; d");
    check("Stack<i64> { items }", "Struct(1)");
    check("if a < b { c }", "If((a < b), {0: c}, )");
}

#[test]
fn numbers() {
    check("t.0.1; 1.max(2); 1..n; 1_0.5e+2; 1e3", "((t.0).1); 1.max(2); (1..n); 1050.0; 1000.0");
    check("-9223372036854775808; 0xffffffffffffffff; 0b101; 0xe+1", "-9223372036854775808; -1; 5; (14 + 1)");
    check("-2.abs(); -0; a--1", "Neg(2.abs()); Neg(0); (a - -1)");
}

#[test]
fn strings() {
    check(r##""a\n\u{e9}\x41"; r"\d"; r#"a"b"#; '\''; 'é'; """##, r#""a\néA"; "\\d"; "a\"b"; '\''; 'é'; """#);
    check("\"\"\"\r\n  a\r\n\r\n    b \\\r\n  c\r\n  \"\"\"", r#""a\n\n  b c""#);
    check("\"\"\"a \"b\" c\"\"\"; \"\"\"\n\"\"\"", r#""a \"b\" c"; """#);
    check("f\"\"\"\n  {a}\n   b{c}\n  \"\"\"", r#"<a>"\n b"<c>"#);
}

#[test]
fn format_strings() {
    check(r#"f"{{{a}}} \u{41}{g("}:", f"{b}")}""#, r#""{"<a>"} A"<g("}:", <b>)>"#);
    check(r#"f"{x:*>+#010.3e}{x::^5}{x:?}""#, "<x|*|>+#0e|10|3><x|:|^|5|><x| |?||>");
    check(
        r#"f"{x:w$.p$}{x:>{w + 1}.{p}}{x:0{w}x}{x:é<3}""#,
        "<x| ||w|p><x| |>|(w + 1)|p><x| |0x|w|><x|é|<|3|>",
    );
}

#[test]
fn unreserved_words_are_names() {
    for word in [
        "from", "test", "type", "heap", "pure", "own", "var", "fn", "and", "not", "elif", "new", "end", "try",
    ] {
        check(
            &format!("if a {{}}\n{word} = {word}({word}) + 1"),
            &format!("If(a, {{0: }}, ); ({word} = ({word}({word}) + 1))"),
        );
        parse_valid(&format!("def {word}({word}: i64) {{ for {word} in {word} {{ {word} }} }}"));
    }
}

#[test]
fn comments_and_docs_are_kept() {
    let text = include_str!("tour.zyn");
    let parsed = parse_valid(text);
    assert_eq!(parsed.ast.comments.len(), 5);
    let docs = parsed.ast.items.iter().find_map(|item| item.modifiers.docs).unwrap();
    assert_eq!(&text[docs.start as usize..docs.end as usize], "/// A point.\n/// In the plane.");
}
