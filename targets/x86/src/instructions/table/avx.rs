//! The rows of AVX, AVX2, FMA and F16C that are selected, and have no legacy form.

super::named_rows! {
    super::AVX_START;

    // Halves, shuffles and blends
    Vzeroupper "vzeroupper" "" "V 0F 77" EFFECTS;
    Vzeroall "vzeroall" "" "V 0F 77" EFFECTS LONG;
    Vinsertf128 "vinsertf128" "ib Rh uy" "V 66 0F 3A 18";
    Vextractf128 "vextractf128" "ib sy Wh" "V 66 0F 3A 19";
    Vperm2f128 "vperm2f128" "ib Ry uy" "V 66 0F 3A 06";
    Vpermilps "vpermilps" "Rx ux" "V 66 0F 38 0C";
    Vpermilpd "vpermilpd" "Rx ux" "V 66 0F 38 0D";
    Vpermd "vpermd" "Ry vy dy" "V 66 0F 38 36": AVX2;
    Vpermps "vpermps" "Ry vy dy" "V 66 0F 38 16": AVX2;
    Vpermq "vpermq" "ib Ry dy" "V 66 0F 3A 00" WIDE: AVX2;
    Vpbroadcastb "vpbroadcastb" "R1 dx" "V 66 0F 38 78": AVX2;
    Vpbroadcastw "vpbroadcastw" "R2 dx" "V 66 0F 38 79": AVX2;
    Vpbroadcastd "vpbroadcastd" "R4 dx" "V 66 0F 38 58": AVX2;
    Vpbroadcastq "vpbroadcastq" "R8 dx" "V 66 0F 38 59": AVX2;
    Vblendvps "vblendvps" "kx Rx ux" "V 66 0F 3A 4A";
    Vblendvpd "vblendvpd" "kx Rx ux" "V 66 0F 3A 4B";
    Vpblendvb "vpblendvb" "kx Rx ux" "V 66 0F 3A 4C";

    // Arithmetic
    Vtestps "vtestps" "Rx sx" "V 66 0F 38 0E" SETS;
    Vtestpd "vtestpd" "Rx sx" "V 66 0F 38 0F" SETS;
    Vpsrlvd "vpsrlvd" "Rx ux" "V 66 0F 38 45": AVX2;
    Vpsrlvq "vpsrlvq" "Rx ux" "V 66 0F 38 45" WIDE: AVX2;
    Vpsravd "vpsravd" "Rx ux" "V 66 0F 38 46": AVX2;
    Vpsllvd "vpsllvd" "Rx ux" "V 66 0F 38 47": AVX2;
    Vpsllvq "vpsllvq" "Rx ux" "V 66 0F 38 47" WIDE: AVX2;
    Vcvtph2ps "vcvtph2ps" "RH dx" "V 66 0F 38 13": F16C;
    Vcvtps2ph "vcvtps2ph" "ib sx WH" "V 66 0F 3A 1D": F16C;

    // Masked accesses
    LoadMaskedSingles "vmaskmovps" "Rx vx dx" "V 66 0F 38 2C" MEMORY;
    LoadMaskedDoubles "vmaskmovpd" "Rx vx dx" "V 66 0F 38 2D" MEMORY;
    StoreMaskedSingles "vmaskmovps" "sx vx Wx" "V 66 0F 38 2E" MEMORY;
    StoreMaskedDoubles "vmaskmovpd" "sx vx Wx" "V 66 0F 38 2F" MEMORY;
    Vpgatherdd "vpgatherdd" "vx Gx ax" "V 66 0F 38 90" MEMORY: AVX2;
    Vpgatherdq "vpgatherdq" "vx Gh ax" "V 66 0F 38 90" MEMORY WIDE: AVX2;
    Vpgatherqd "vpgatherqd" "vh Gx ah" "V 66 0F 38 91" MEMORY: AVX2;
    Vpgatherqq "vpgatherqq" "vx Gx ax" "V 66 0F 38 91" MEMORY WIDE: AVX2;

    // Fused products. The digits say which operands, in Intel's order, are the factors and which is added.
    Vfmadd132p "vfmadd132p%" "Rx vx ax" "V 66 0F 38 98": FMA;
    Vfmadd132s "vfmadd132s%" "RS vh ah" "V 66 0F 38 99": FMA;
    Vfmadd213p "vfmadd213p%" "Rx vx ax" "V 66 0F 38 A8": FMA;
    Vfmadd213s "vfmadd213s%" "RS vh ah" "V 66 0F 38 A9": FMA;
    Vfmadd231p "vfmadd231p%" "Rx vx ax" "V 66 0F 38 B8": FMA;
    Vfmadd231s "vfmadd231s%" "RS vh ah" "V 66 0F 38 B9": FMA;
    Vfmsub132p "vfmsub132p%" "Rx vx ax" "V 66 0F 38 9A": FMA;
    Vfmsub132s "vfmsub132s%" "RS vh ah" "V 66 0F 38 9B": FMA;
    Vfmsub213p "vfmsub213p%" "Rx vx ax" "V 66 0F 38 AA": FMA;
    Vfmsub213s "vfmsub213s%" "RS vh ah" "V 66 0F 38 AB": FMA;
    Vfmsub231p "vfmsub231p%" "Rx vx ax" "V 66 0F 38 BA": FMA;
    Vfmsub231s "vfmsub231s%" "RS vh ah" "V 66 0F 38 BB": FMA;
    Vfnmadd132p "vfnmadd132p%" "Rx vx ax" "V 66 0F 38 9C": FMA;
    Vfnmadd132s "vfnmadd132s%" "RS vh ah" "V 66 0F 38 9D": FMA;
    Vfnmadd213p "vfnmadd213p%" "Rx vx ax" "V 66 0F 38 AC": FMA;
    Vfnmadd213s "vfnmadd213s%" "RS vh ah" "V 66 0F 38 AD": FMA;
    Vfnmadd231p "vfnmadd231p%" "Rx vx ax" "V 66 0F 38 BC": FMA;
    Vfnmadd231s "vfnmadd231s%" "RS vh ah" "V 66 0F 38 BD": FMA;
    Vfnmsub132p "vfnmsub132p%" "Rx vx ax" "V 66 0F 38 9E": FMA;
    Vfnmsub132s "vfnmsub132s%" "RS vh ah" "V 66 0F 38 9F": FMA;
    Vfnmsub213p "vfnmsub213p%" "Rx vx ax" "V 66 0F 38 AE": FMA;
    Vfnmsub213s "vfnmsub213s%" "RS vh ah" "V 66 0F 38 AF": FMA;
    Vfnmsub231p "vfnmsub231p%" "Rx vx ax" "V 66 0F 38 BE": FMA;
    Vfnmsub231s "vfnmsub231s%" "RS vh ah" "V 66 0F 38 BF": FMA;
    Vfmaddsub132p "vfmaddsub132p%" "Rx vx ax" "V 66 0F 38 96": FMA;
    Vfmaddsub213p "vfmaddsub213p%" "Rx vx ax" "V 66 0F 38 A6": FMA;
    Vfmaddsub231p "vfmaddsub231p%" "Rx vx ax" "V 66 0F 38 B6": FMA;
    Vfmsubadd132p "vfmsubadd132p%" "Rx vx ax" "V 66 0F 38 97": FMA;
    Vfmsubadd213p "vfmsubadd213p%" "Rx vx ax" "V 66 0F 38 A7": FMA;
    Vfmsubadd231p "vfmsubadd231p%" "Rx vx ax" "V 66 0F 38 B7": FMA;
}
