//! Internal to xllc: the NVPTX target.
