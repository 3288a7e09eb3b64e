"""xllc as Triton's back end. Triton's own ptxas assembles each kernel; none is run."""

import os
import subprocess
import sys
import tempfile
import unittest
import warnings
from unittest import mock

import kernels
import triton
import xllc.triton
from kernels import build, maker


def made_in_a_child(**variables):
    command = [sys.executable, kernels.__file__]
    child = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    return child.stdout.strip() or child.stderr


def refusing():
    """Gives xllc a processor that it does not know."""
    compile = xllc.compile
    return mock.patch("xllc.compile", lambda source, **options: compile(source, **options | {"cpu": "sm_999"}))


class Plugin(unittest.TestCase):
    def setUp(self):
        cache = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(mock.patch.dict(os.environ, TRITON_CACHE_DIR=cache))
        self.addCleanup(xllc.triton.disable)

    def test_the_two_back_ends_never_meet_in_the_cache(self):
        stock = build()
        xllc.triton.enable()
        ours = build()
        xllc.triton.disable()
        self.assertEqual([maker(each) for each in (stock, ours, build())], ["LLVM", "xllc", "LLVM"])
        self.assertEqual(ours.metadata.name, "product")
        self.assertIn("wgmma.mma_async", ours.asm["ptx"])
        self.assertNotIn(", debug", ours.asm["ptx"])

    def test_ampere_and_blackwell(self):
        xllc.triton.enable(strict=True)
        self.assertIn("mma.sync", build(80).asm["ptx"])
        self.assertIn("tcgen05.mma", build(100).asm["ptx"])
        self.assertIn(".target sm_120a", build(120).asm["ptx"])

    def test_amd_gets_a_code_object_and_its_assembly(self):
        stock = build("gfx942")
        xllc.triton.enable(strict=True)
        for arch, matrix in [("gfx942", "v_mfma"), ("gfx1100", "v_wmma"), ("gfx1201", "v_wmma")]:
            ours = build(arch)
            self.assertIn(matrix, ours.asm["amdgcn"])
            self.assertIn("; Kernel product:", ours.asm["amdgcn"])
            self.assertEqual(ours.asm["hsaco"][:20], stock.asm["hsaco"][:20])
            self.assertEqual(ours.metadata.name, "product")

    def test_a_launched_kernel_is_forgotten(self):
        kernels.product.device_caches[0] = "what a launch leaves"
        xllc.triton.enable()
        self.assertEqual(kernels.product.device_caches, {})

    def test_inductors_key_has_the_version_after_the_users_own_tag(self):
        os.environ["TORCH_COMPILE_CACHE_KEY_TAG"] = "mine"
        xllc.triton.enable()
        self.assertEqual(os.environ["TORCH_COMPILE_CACHE_KEY_TAG"], f"mine+xllc-{xllc.__version__}")
        xllc.triton.disable()
        self.assertEqual(os.environ["TORCH_COMPILE_CACHE_KEY_TAG"], "mine")

    def test_a_refused_kernel_goes_to_llvm_with_one_warning_unless_strict(self):
        xllc.triton.enable()
        with refusing(), warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            self.assertEqual([maker(build(num_warps=warps)) for warps in (4, 8)], ["LLVM", "LLVM"])
        self.assertEqual(sum("`sm_999` is not a processor" in str(each.message) for each in said), 1)
        xllc.triton.enable(strict=True)
        with refusing(), self.assertRaisesRegex(xllc.Error, "sm_999"):
            build(num_warps=4)

    def test_workers_follow_the_call_and_the_variable(self):
        self.assertEqual([made_in_a_child(XLLC_TRITON=value) for value in ("0", "1")], ["LLVM", "xllc"])
        self.assertIn("XLLC_TRITON takes 0, 1 or strict", made_in_a_child(XLLC_TRITON="yes"))
        xllc.triton.enable()
        self.assertEqual(made_in_a_child(), "xllc")

    def test_an_unknown_release_is_named(self):
        with mock.patch.object(triton, "__version__", "4.0.0+git1"), self.assertRaisesRegex(RuntimeError, "3.6 to 3.9"):
            xllc.triton.enable()
