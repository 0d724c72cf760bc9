fn count_flips(order: &[usize], stack: &mut [usize]) -> i64 {
    stack.copy_from_slice(order);
    let mut flips = 0;
    while stack[0] != 0 {
        let top = stack[0];
        stack[..=top].reverse();
        flips += 1;
    }
    flips
}

fn permute(order: &mut [usize], turns: &mut [usize]) -> bool {
    for i in 1..order.len() {
        let first = order[0];
        for j in 0..i {
            order[j] = order[j + 1];
        }
        order[i] = first;
        if turns[i] < i {
            turns[i] += 1;
            return true;
        }
        turns[i] = 0;
    }
    false
}

fn main() {
    let args: Vec<usize> = std::env::args().skip(1).map(|arg| arg.parse().unwrap()).collect();
    let (count, limit) = (args[0], args[1]);
    let mut order: Vec<usize> = (0..count).collect();
    let (mut stack, mut turns) = (vec![0; count], vec![0; count]);
    let (mut checksum, mut most, mut sign) = (0, 0, 1);
    for _ in 0..limit {
        let flips = count_flips(&order, &mut stack);
        most = flips.max(most);
        checksum += sign * flips;
        sign = -sign;
        if !permute(&mut order, &mut turns) {
            break;
        }
    }
    println!("{checksum} {most}");
}
