//! Text for constant tables. It lies in its row, so the loader has no pointer to relocate there.

use std::fmt;

/// Up to `N` bytes. It dereferences to a `str`, at the price of a check that the other methods do without.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ShortText<const N: usize> {
    length: u8,
    bytes: [u8; N],
}

impl<const N: usize> ShortText<N> {
    pub const fn new(text: &str) -> Self {
        let mut bytes = [0; N];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        Self { length: text.len() as u8, bytes }
    }

    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.length == 0
    }

    #[inline]
    pub const fn as_bytes(&self) -> &[u8] {
        self.bytes.split_at(self.length as usize).0
    }

    pub const fn as_str(&self) -> &str {
        match std::str::from_utf8(self.as_bytes()) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

impl<const N: usize> std::ops::Deref for ShortText<N> {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<const N: usize> PartialEq<&str> for ShortText<N> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl<const N: usize> fmt::Display for ShortText<N> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

impl<const N: usize> fmt::Debug for ShortText<N> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::ShortText;

    #[test]
    fn it_holds_from_nothing_up_to_its_capacity() {
        for text in ["", "é", "vadd"] {
            let short = ShortText::<4>::new(text);
            assert_eq!((short.as_str(), short.is_empty()), (text, text.is_empty()));
            assert!(short == text && short != "vad");
        }
    }
}
