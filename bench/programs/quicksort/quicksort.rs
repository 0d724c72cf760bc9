fn quicksort(xs: &mut [i64], low: isize, high: isize) {
    let pivot = xs[((low + high) / 2) as usize];
    let (mut left, mut right) = (low, high);
    while left <= right {
        while xs[left as usize] < pivot {
            left += 1;
        }
        while xs[right as usize] > pivot {
            right -= 1;
        }
        if left <= right {
            xs.swap(left as usize, right as usize);
            left += 1;
            right -= 1;
        }
    }
    if low < right {
        quicksort(xs, low, right);
    }
    if left < high {
        quicksort(xs, left, high);
    }
}

fn main() {
    let count: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut xs = Vec::new();
    let mut seed = 42;
    for _ in 0..count {
        seed = seed * 16807 % 2147483647;
        xs.push(seed);
    }
    quicksort(&mut xs, 0, count as isize - 1);
    let checksum = xs.iter().fold(0, |checksum, x| (checksum * 31 + x) % 1000000007);
    println!("{} {} {checksum}", xs[0], xs[count - 1]);
}
