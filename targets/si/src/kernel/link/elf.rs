//! The few records of a 64-bit ELF file that linking reads and writes.

pub const HEADER_BYTES: usize = 64;
pub const SYMBOL_BYTES: u64 = 24;
pub const RELOCATION_BYTES: u64 = 24;

/// Section types.
pub mod kind {
    pub const PROGRAM: u32 = 1;
    pub const SYMBOLS: u32 = 2;
    pub const STRINGS: u32 = 3;
    pub const RELOCATIONS: u32 = 4;
    pub const HASH: u32 = 5;
    pub const DYNAMIC: u32 = 6;
    pub const NOTE: u32 = 7;
    pub const ZEROS: u32 = 8;
    pub const DYNAMIC_SYMBOLS: u32 = 11;
    pub const GROUP: u32 = 17;
}

/// Section flags.
pub const WRITE: u64 = 1;
pub const ALLOCATE: u64 = 2;
pub const EXECUTE: u64 = 4;

/// Section numbers that stand for none.
pub const UNDEFINED: u16 = 0;
pub const RESERVED: u16 = 0xff00;
pub const COMMON: u16 = 0xfff2;

pub fn number(bytes: &[u8], at: usize, size: usize) -> u64 {
    bytes[at..at + size].iter().rfold(0, |all, &byte| all << 8 | u64::from(byte))
}

/// Appends numbers, each with its size.
pub fn put(out: &mut Vec<u8>, fields: &[(u64, usize)]) {
    fields.iter().for_each(|&(value, size)| out.extend_from_slice(&value.to_le_bytes()[..size]));
}

pub fn text_at(strings: &[u8], at: u64) -> &[u8] {
    strings[at as usize..].split(|&byte| byte == 0).next().unwrap_or_default()
}

/// Appends a name to a table, and returns where.
pub fn add_text(strings: &mut Vec<u8>, text: &[u8]) -> u64 {
    let start = strings.len() as u64;
    strings.extend(text.iter().chain([&0]));
    start
}

#[derive(Clone, Default)]
pub struct Section<'a> {
    pub name: &'a [u8],
    pub kind: u32,
    pub flags: u64,
    /// In the file. A section that is loaded has the same address.
    pub offset: u64,
    pub size: u64,
    pub link: usize,
    pub info: usize,
    pub align: u64,
    pub entry_bytes: u64,
    pub bytes: std::borrow::Cow<'a, [u8]>,
}

impl<'a> Section<'a> {
    pub fn read_all(file: &'a [u8]) -> Vec<Self> {
        let header = |index: u64| &file[(number(file, 40, 8) + 64 * index) as usize..][..64];
        let names = &file[number(header(number(file, 62, 2)), 24, 8) as usize..];
        let read = |header: &[u8]| {
            let (kind, offset, size) =
                (number(header, 4, 4) as u32, number(header, 24, 8), number(header, 32, 8));
            Self {
                name: text_at(names, number(header, 0, 4)),
                kind,
                flags: number(header, 8, 8),
                offset: 0,
                size,
                link: number(header, 40, 4) as usize,
                info: number(header, 44, 4) as usize,
                align: number(header, 48, 8).max(1),
                entry_bytes: number(header, 56, 8),
                bytes: if kind == kind::ZEROS { &[] } else { &file[offset as usize..][..size as usize] }
                    .into(),
            }
        };
        (0..number(file, 60, 2)).map(header).map(read).collect()
    }

    pub fn address(&self) -> u64 {
        if self.flags & ALLOCATE == 0 { 0 } else { self.offset }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub info: u8,
    pub visibility: u8,
    pub section: u16,
    pub value: u64,
    pub size: u64,
}

impl<'a> Symbol<'a> {
    pub fn read(record: &[u8], names: &'a [u8]) -> Self {
        Self {
            name: text_at(names, number(record, 0, 4)),
            info: record[4],
            visibility: record[5],
            section: number(record, 6, 2) as u16,
            value: number(record, 8, 8),
            size: number(record, 16, 8),
        }
    }

    pub fn is_local(&self) -> bool {
        self.info >> 4 == 0
    }

    /// Neither local, internal nor hidden.
    pub fn is_exported(&self) -> bool {
        !self.is_local() && matches!(self.visibility & 3, 0 | 3)
    }

    pub fn write(&self, out: &mut Vec<u8>, name: u64) {
        put(
            out,
            &[
                (name, 4),
                (self.info.into(), 1),
                (self.visibility.into(), 1),
                (self.section.into(), 2),
                (self.value, 8),
                (self.size, 8),
            ],
        );
    }

    /// As the System V table wants it.
    pub fn hash(&self) -> u32 {
        self.name.iter().fold(0u32, |hash, &byte| {
            let hash = (hash << 4).wrapping_add(byte.into());
            (hash ^ hash >> 24 & 0xf0) & 0x0fff_ffff
        })
    }
}
