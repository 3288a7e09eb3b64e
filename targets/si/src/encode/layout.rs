//! Where each encoding has its fields. Bits count through all the words of an instruction.

use crate::processors::Encoding;

/// Of a buffer or a flat instruction.
pub struct MemoryLayout {
    pub prefix: u128,
    pub words: u32,
    pub code: u32,
    pub offset: u32,
    pub address: u32,
    pub data: u32,
    pub result: u32,
    /// A buffer's descriptor, or a flat instruction's scalar address.
    pub base: u32,
    /// A buffer instruction's scalar offset, or a flat one's segment.
    pub extra: u32,
    /// For each bit of a policy.
    pub policy: [u32; 5],
    /// Whether the address holds an offset, for a buffer or the stack; and whether it holds an index.
    pub has_offset: u32,
    pub has_index: u32,
    pub to_lds: u32,
}

pub struct Layout {
    pub lds_code: u32,
    pub long_prefix: u32,
    pub long_code: u32,
    pub packed_prefix: u32,
    pub clamp: u32,
    /// The long opcode of the first vector instruction with one source.
    pub first_unary: u32,
    /// How much further on the last eight comparisons of halves lie.
    pub half_compare_gap: u32,
    /// The opcode of `s_cmp_eq_u64`.
    pub equal_64: u32,
    pub m0: u32,
    /// The code of `null`, or else of a scalar address that is absent.
    pub null: u32,
    pub scalar_prefix: u32,
    pub scalar_code: u32,
    pub buffer: MemoryLayout,
    pub flat: MemoryLayout,
}

/// A bit that no instruction reaches.
const NONE: u32 = 127;

const BUFFER: MemoryLayout = MemoryLayout {
    prefix: 0x38 << 26,
    words: 2,
    code: 18,
    offset: 0,
    address: 32,
    data: 40,
    result: 40,
    base: 46,
    extra: 56,
    policy: [14, 54, 15, NONE, NONE],
    has_offset: 12,
    has_index: 13,
    to_lds: 16,
};

const FLAT: MemoryLayout = MemoryLayout {
    prefix: 0x37 << 26,
    result: 56,
    base: 48,
    extra: 14,
    policy: [16, 17, 12, NONE, 25],
    has_offset: 13,
    has_index: NONE,
    to_lds: 13,
    ..BUFFER
};

const SI: Layout = Layout {
    lds_code: 18,
    long_prefix: 0x34 << 26,
    long_code: 17,
    packed_prefix: 0x1a7 << 23,
    clamp: 11,
    first_unary: 384,
    half_compare_gap: 0,
    equal_64: 18,
    m0: 124,
    null: 0x7f,
    scalar_prefix: 0x18 << 27,
    scalar_code: 22,
    buffer: BUFFER,
    flat: FLAT,
};

const GFX9: Layout = Layout {
    lds_code: 17,
    long_code: 16,
    clamp: 15,
    first_unary: 320,
    scalar_prefix: 0x30 << 26,
    scalar_code: 18,
    buffer: MemoryLayout { policy: [14, 17, NONE, NONE, 15], ..BUFFER },
    ..SI
};

const GFX10: Layout = Layout {
    long_prefix: 0x35 << 26,
    long_code: 16,
    packed_prefix: 0xcc << 24,
    clamp: 15,
    half_compare_gap: 24,
    null: 125,
    scalar_prefix: 0x3d << 26,
    scalar_code: 18,
    ..SI
};

const GFX11: Layout = Layout {
    half_compare_gap: 0,
    equal_64: 16,
    m0: 125,
    null: 124,
    buffer: MemoryLayout { policy: [14, 12, 13, NONE, NONE], has_offset: 54, has_index: 55, ..BUFFER },
    flat: MemoryLayout { extra: 16, policy: [14, 15, 13, NONE, NONE], has_offset: 55, ..FLAT },
    ..GFX10
};

/// Its prefix has the format that an untyped access must name.
const LONG_BUFFER: MemoryLayout = MemoryLayout {
    prefix: 0x31 << 26 | 1 << 55,
    words: 3,
    code: 14,
    offset: 72,
    address: 64,
    data: 32,
    result: 32,
    base: 41,
    extra: 0,
    policy: [52, 53, 54, 50, 51],
    has_offset: 62,
    has_index: 63,
    to_lds: NONE,
};

const GFX12: Layout = Layout {
    scalar_code: 13,
    buffer: LONG_BUFFER,
    flat: MemoryLayout {
        prefix: 0xec << 24,
        data: 55,
        base: 0,
        extra: 24,
        has_offset: 49,
        has_index: NONE,
        ..LONG_BUFFER
    },
    ..GFX11
};

impl Layout {
    pub fn of(encoding: Encoding) -> &'static Self {
        match encoding {
            Encoding::Si => &SI,
            Encoding::Gfx9 => &GFX9,
            Encoding::Gfx10 => &GFX10,
            Encoding::Gfx11 => &GFX11,
            Encoding::Gfx12 => &GFX12,
        }
    }
}
