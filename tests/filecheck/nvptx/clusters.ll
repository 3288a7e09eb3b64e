; RUN: xllc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_90 %s -o - | FileCheck %s
; RUN: not xllc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_90 -mattr=+ptx80 %s -o - 2>&1 | FileCheck %s --check-prefix=OLD

; CHECK: .version 9.0
; CHECK: .reqnctapercluster 4, 1, 1
; CHECK: .blocksareclusters
; OLD: in function `k`: `nvvm.blocksareclusters` needs PTX 9.0
define ptx_kernel void @k() "nvvm.blocksareclusters" "nvvm.reqntid"="64,1,1" "nvvm.cluster_dim"="4,1,1" {
  ret void
}
