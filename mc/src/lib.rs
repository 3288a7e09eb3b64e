//! Internal to xllc: sections, symbols and assembly text.
