//! Internal to xllc: the Hexagon target.
