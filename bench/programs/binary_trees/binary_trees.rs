struct Node {
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

fn grow(depth: i64) -> Box<Node> {
    if depth == 0 {
        return Box::new(Node { left: None, right: None });
    }
    Box::new(Node { left: Some(grow(depth - 1)), right: Some(grow(depth - 1)) })
}

fn count(node: &Node) -> i64 {
    match (&node.left, &node.right) {
        (Some(left), Some(right)) => 1 + count(left) + count(right),
        _ => 1,
    }
}

fn main() {
    let deepest: i64 = std::env::args().nth(1).unwrap().parse().unwrap();
    println!("stretch tree: {} nodes", count(&grow(deepest + 1)));
    let lasting = grow(deepest);
    for depth in (4..=deepest).step_by(4) {
        let trees = 1i64 << (deepest - depth + 4);
        let nodes: i64 = (0..trees).map(|_| count(&grow(depth))).sum();
        println!("{trees} trees of depth {depth}: {nodes} nodes");
    }
    println!("lasting tree: {} nodes", count(&lasting));
}
