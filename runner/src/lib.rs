//! Internal to xllc: runs one launch of one GPU kernel.
