//! Patterns for families of names. `{a,b=c}` matches `a` or `b`, and captures `a` or `c`; `<n>` in another text
//! stands for capture `n`, from 0.

use smallvec::SmallVec;

pub type Captures = SmallVec<[&'static str; 8]>;

/// The captures, if `name` is of the pattern, with or without the suffixes that name overloaded types.
#[inline]
pub fn matches(pattern: &'static str, name: &str) -> Option<Captures> {
    // Tables are searched row by row, and nearly all rows differ at once.
    if pattern.bytes().next().is_some_and(|first| first != b'{' && name.bytes().next() != Some(first)) {
        return None;
    }
    let mut captures = Captures::new();
    match_from(pattern, name, &mut captures).then_some(captures)
}

#[inline]
pub fn is_match(pattern: &'static str, name: &str) -> bool {
    matches(pattern, name).is_some()
}

/// Like `split_once`, which is several times slower on such short texts.
#[inline]
fn split_at_byte(text: &'static str, separator: u8) -> Option<(&'static str, &'static str)> {
    text.bytes().position(|byte| byte == separator).map(|at| (&text[..at], &text[at + 1..]))
}

fn match_from(pattern: &'static str, name: &str, captures: &mut Captures) -> bool {
    let shared =
        pattern.bytes().zip(name.bytes()).take_while(|(one, other)| one == other && *one != b'{').count();
    let (pattern, name) = (&pattern[shared..], &name[shared..]);
    let Some((choices, rest)) = pattern.strip_prefix('{').and_then(|group| split_at_byte(group, b'}')) else {
        return pattern.is_empty()
            && (name.is_empty() || name.strip_prefix('.').is_some_and(starts_with_type));
    };
    let mut left = Some(choices);
    while let Some(choices) = left {
        let (choice, later) = split_at_byte(choices, b',').unzip();
        let (choice, next) = (choice.unwrap_or(choices), name.bytes().next());
        left = later;
        if choice.bytes().next().is_some_and(|first| first != b'=' && Some(first) != next) {
            continue;
        }
        let (spelling, capture) = split_at_byte(choice, b'=').unwrap_or((choice, choice));
        captures.push(capture);
        if name.strip_prefix(spelling).is_some_and(|name| match_from(rest, name, captures)) {
            return true;
        }
        captures.pop();
    }
    false
}

/// Whether the first of some suffixes is a type, such as `i32`, `p3`, `v2f16`, `sl_i32i1s` or the older `p1i8`.
fn starts_with_type(suffixes: &str) -> bool {
    let first = suffixes.split('.').next().unwrap_or_default();
    match first.trim_start_matches("nx").as_bytes() {
        [b'i' | b'f', digits @ ..] => {
            first == "isVoid" || !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
        }
        [b'p' | b'v' | b'a', b'0'..=b'9', ..] | [b's', b'_', ..] | [b's', b'l', b'_', ..] => true,
        other => matches!(other, b"bf16" | b"ppcf128"),
    }
}

pub fn fill(text: &str, captures: &[&str]) -> String {
    let mut pieces = text.split('<');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        filled += captures[usize::from(piece.as_bytes()[0] - b'0')];
        filled += &piece[2..];
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::{fill, matches};

    #[test]
    fn a_choice_is_undone_when_the_rest_does_not_match() {
        let pattern = "add.{rn,rz}{,.ftz}.{f=f32,d=f64}";
        assert_eq!(fill("add.<0><1>.<2>", &matches(pattern, "add.rz.ftz.f").unwrap()), "add.rz.ftz.f32");
        assert_eq!(matches(pattern, "add.rn.d.p1i8").unwrap()[..], ["rn", "", "f64"]);
        assert!(matches(pattern, "add.rn.fast").is_none() && matches(pattern, "add.rn.f.relu").is_none());
    }

    #[test]
    fn a_word_that_starts_like_a_type_is_none() {
        assert_eq!(matches("prmt{,.f4e}", "prmt.f4e").unwrap()[..], [".f4e"]);
        assert!(
            matches("copy", "copy.p0s_struct.pairs").is_some() && matches("log", "log.inverse").is_none()
        );
    }
}
