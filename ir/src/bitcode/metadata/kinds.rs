//! The file's numbers for the kinds of attachments. It lists some fifty, of which it uses a handful.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::bitcode::unknown;
use crate::metadata::{Metadata, MetadataKind};

#[derive(Debug, Default)]
pub struct KindNames {
    text: Vec<u8>,
    kinds: FxHashMap<u64, (Range<usize>, OnceLock<MetadataKind>)>,
}

impl KindNames {
    pub fn add(&mut self, number: u64, name: &[u64]) {
        if self.kinds.is_empty() {
            self.kinds.reserve(56);
            self.text.reserve(1000);
        }
        let start = self.text.len();
        self.text.extend(name.iter().map(|&byte| byte as u8));
        self.kinds.insert(number, (start..self.text.len(), OnceLock::new()));
    }

    #[inline]
    pub fn kind(&self, number: u64, metadata: &Metadata) -> Result<MetadataKind> {
        let (name, kind) = self.kinds.get(&number).ok_or_else(|| unknown("kind of attachment", number))?;
        Ok(*kind.get_or_init(|| metadata.kind(&String::from_utf8_lossy(&self.text[name.clone()]))))
    }
}
