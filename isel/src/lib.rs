//! Internal to xllc: legalisation, and call and switch lowering.
