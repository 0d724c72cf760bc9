use std::fmt::Write;

fn report(first: usize, rows: usize) -> String {
    let colours = ["red", "green", "blue", "ochre", "ultramarine"];
    let mut text = String::new();
    for id in first..first + rows {
        write!(text, "<item id={id} colour={} weight={}", colours[id % 5], id * 37 % 1000).unwrap();
        if id % 3 == 0 {
            text += " fragile";
        }
        text += "/>\n";
    }
    text
}

fn main() {
    let args: Vec<usize> = std::env::args().skip(1).map(|arg| arg.parse().unwrap()).collect();
    let (rows, reports) = (args[0], args[1]);
    let (mut bytes, mut text) = (0, String::new());
    for number in 0..reports {
        text = report(number * rows, rows);
        bytes += text.len();
    }
    println!("{bytes} {}", &text[text.len() - 100..text.len() - 1]);
}
