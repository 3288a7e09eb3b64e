use crate::{SAMPLES, accepted, printed, try_read, unit};

pub struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 >> 32
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }
}

/// Words, and each other character by itself.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%@._-".contains(byte);
    text.as_bytes()
        .chunk_by(|a, b| is_word(a) && is_word(b))
        .map(|each| str::from_utf8(each).unwrap())
        .collect()
}

#[test]
fn damaged_text_is_refused_or_prints_stably() {
    let spare = tokens(
        "0 -1 4294967295 18446744073709551616 void label token metadata i1 half ptr undef \0\"{}()!;*",
    );
    let (mut random, mut survivors, mut refused) = (Random(1), 0, 0);
    for sample in SAMPLES.map(tokens) {
        for _ in 0..1500 {
            let (mut damaged, at) = (sample.clone(), random.below(sample.len()));
            match random.below(8) {
                0 => damaged.truncate(at),
                1 => damaged[at] = "",
                2..5 => damaged[at] = spare[random.below(spare.len())],
                _ => damaged[at] = sample[random.below(sample.len())],
            }
            match try_read(damaged.concat()) {
                Ok(read) => {
                    let text = printed(&read);
                    let again = printed(&unit(&text));
                    again.lines().zip(text.lines()).for_each(|(again, first)| assert_eq!(again, first));
                    assert_eq!(again.len(), text.len());
                    survivors += 1;
                }
                Err(error) => {
                    assert!(error.starts_with("in.ll:") && error.ends_with("^\n"), "{error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(survivors > 500 && refused > 500, "{survivors} read, {refused} refused");
}

fn reaches(successors: &[[usize; 2]], target: usize, avoiding: Option<usize>) -> bool {
    let (mut seen, mut pending) = (vec![false; successors.len()], vec![0]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoiding && !std::mem::replace(&mut seen[block], true) {
            pending.extend(successors[block]);
        }
    }
    seen[target]
}

#[test]
fn random_functions_verify_exactly_when_definitions_dominate() {
    let (mut random, mut valid, mut refused) = (Random(2), String::new(), 0);
    for number in 0..2000 {
        let count = 2 + random.below(12);
        let successors: Vec<[usize; 2]> =
            (0..count).map(|_| [(); 2].map(|()| 1 + random.below(count - 1))).collect();
        let (home, user) = (random.below(count), random.below(count));
        let mut text = format!("define void @f{number}(i1 %c) {{\n");
        for (block, [a, b]) in successors.iter().enumerate() {
            let sources = (0..count).rev().flat_map(|from| successors[from].map(|to| (from, to)));
            let entries: Vec<String> = sources
                .filter(|edge| edge.1 == block)
                .map(|(from, _)| format!("[ %v{from}, %b{from} ]"))
                .collect();
            let phi = if entries.is_empty() {
                String::new()
            } else {
                format!("%p{block} = phi i32 {}", entries.join(", "))
            };
            let used = if block == user { format!("%use = xor i32 %v{home}, 1") } else { String::new() };
            text += &format!(
                "b{block}: {phi}\n%v{block} = add i32 0, {block}\n{used}\nbr i1 %c, label %b{a}, label %b{b}\n"
            );
        }
        text += "}\n";
        let dominates = !reaches(&successors, user, Some(home));
        assert_eq!(try_read(&text).is_ok(), dominates, "{text}");
        if dominates { valid += &text } else { refused += 1 }
    }
    assert!((200..1800).contains(&refused));
    accepted(&printed(&unit(&valid)));
}

#[test]
fn random_numbers_mean_what_they_mean_to_llvm() {
    let (mut random, mut source) = (Random(3), String::new());
    for n in 0..300 {
        let (high, low, sign) = (random.next(), random.next(), ["", "-"][random.below(2)]);
        let single = f64::from(f32::from_bits((low >> random.below(20)) as u32)).to_bits();
        let half = random.below(2048) as f64 * 2f64.powi(random.below(29) as i32 - 24);
        source += &format!(
            "@i{n} = global i{} {sign}{high}{low}{high}\n@d{n} = global double {sign}{high}.{low}e{}\n\
             @f{n} = global float 0x{single:016X}\n@h{n} = global half 0x{:016X}\n",
            1 + random.below(200),
            random.below(600) as i32 - 330,
            half.to_bits(),
        );
    }
    let (ours, theirs) = (accepted(&printed(&unit(&source))), accepted(&source));
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(ours.len(), theirs.len());
}
