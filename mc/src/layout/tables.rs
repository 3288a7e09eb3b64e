//! Adds the tables of lines and of call frames to an object.

use rustc_hash::FxHashMap;

use super::{Fixup, Home, Object, Referent, Relocation};
use crate::eh_frame::{Frame, common_debug_entry};
use crate::frames::{RELATIVE, pointer_bytes};
use crate::lines::{Sequence, line_table};
use crate::{ElfTarget, Files, Location, Section, SectionKind};

impl<'a> Object<'a> {
    pub(super) fn add_lines(
        &mut self,
        target: &ElfTarget,
        files: &Files,
        mut locations: Vec<(usize, u64, Location)>,
    ) -> Result<(), String> {
        locations.sort_by_key(|each| each.0);
        let sequence = |rows: &[(usize, u64, Location)]| Sequence {
            section: rows[0].0,
            size: self.sections[rows[0].0].size,
            rows: rows.iter().map(|row| (row.1, row.2)).collect(),
        };
        let sequences: Vec<Sequence> =
            locations.chunk_by(|one, other| one.0 == other.0).map(sequence).collect();
        let size_log2 = 2 + usize::from(target.is_64);
        let table = line_table(files, &sequences, 1 << size_log2)?;
        self.switch_to(&Section::named(b".debug_line", SectionKind::Metadata));
        let (start, kind) = (
            self.sections[self.current].size,
            target.absolute[size_log2].expect("a relocation for addresses"),
        );
        self.push(table.bytes.slice());
        let relocation = |(offset, section)| Relocation {
            offset: start + offset,
            kind,
            to: Referent::Section(section),
            addend: 0,
        };
        self.sections[self.current].relocations.extend(table.addresses.into_iter().map(relocation));
        Ok(())
    }

    /// Appends an entry for frames, with its length and padding, and returns where its body starts.
    fn push_frame_entry(&mut self, mut body: Vec<u8>) -> u64 {
        body.resize(body.len().next_multiple_of(4), 0);
        self.push(&(body.len() as u32).to_le_bytes());
        let start = self.sections[self.current].size;
        self.push(&body);
        start
    }

    pub(super) fn add_debug_frames(&mut self, target: &ElfTarget, frames: &[Frame<'a>]) -> Vec<Fixup> {
        if frames.is_empty() {
            return Vec::new();
        }
        self.switch_to(&Section::named(b".debug_frame", SectionKind::Metadata));
        let (section, size) = (self.current, if target.is_64 { 8 } else { 4 });
        self.sections[section].align = size;
        // With its length, an entry fills whole addresses.
        let padded = |mut body: Vec<u8>| {
            body.resize((body.len() + 4).next_multiple_of(size as usize) - 4, 0);
            body
        };
        let address = |offset, size, symbol| Fixup {
            kind: None,
            section,
            offset,
            size,
            plus: Some(symbol),
            minus: None,
            addend: 0,
        };
        let (common, mut fixups) = (self.anonymous(".Lframes"), Vec::new());
        self.push_frame_entry(padded(common_debug_entry(&target.frames)));
        for frame in frames {
            let length = (frame.reached - self.symbols[frame.start].value).to_le_bytes();
            let body = [&[0; 12][..4 + size as usize], &length[..size as usize], &frame.steps].concat();
            let start = self.push_frame_entry(padded(body));
            fixups.extend([address(start, 4, common), address(start + 4, size, frame.start)]);
        }
        fixups
    }

    pub(super) fn add_frames(&mut self, target: &ElfTarget, frames: &[Frame<'a>]) -> Vec<Fixup> {
        let mut pointers = Vec::new();
        let mut common_entries = FxHashMap::default();
        if !frames.is_empty() {
            self.switch_to(&Section::named(b".eh_frame", SectionKind::ReadOnly));
            self.sections[self.current].align = 4;
        }
        for frame in frames {
            let common = *common_entries.entry(frame.common).or_insert_with(|| {
                let (body, field) = frame.common.entry(target);
                let start = self.push_frame_entry(body);
                pointers.extend(
                    frame.common.personality.map(|(form, name)| (start + field, form, self.symbol(name))),
                );
                start - 4
            });
            let back = self.sections[self.current].size + 4 - common;
            let start = self.push_frame_entry(frame.entry(
                target,
                back,
                frame.reached - self.symbols[frame.start].value,
            ));
            pointers.push((start + Frame::START_FIELD, RELATIVE, frame.start));
            pointers.extend(
                frame.table.map(|(form, name)| (start + Frame::TABLE_FIELD, form, self.symbol(name))),
            );
        }
        let section = self.current;
        let fixup = |(offset, encoding, symbol): (u64, u8, usize)| Fixup {
            kind: None,
            section,
            offset,
            size: pointer_bytes(encoding, target.is_64).expect("an encoding that was checked"),
            plus: Some(symbol),
            minus: (encoding & 0x10 != 0).then_some((Home::Section(section), offset)),
            addend: 0,
        };
        pointers.into_iter().map(fixup).collect()
    }
}
