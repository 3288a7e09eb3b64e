//! Internal to xllc: the AMD GCN target.
