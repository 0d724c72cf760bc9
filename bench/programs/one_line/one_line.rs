fn main() {
    println!("{}", "one,two,three".split(',').map(str::to_uppercase).collect::<Vec<_>>().join("-"));
}
