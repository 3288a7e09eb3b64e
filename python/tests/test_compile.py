"""The installed package, as a program meets it."""

import pickle
import subprocess
import sys
import threading
import unittest
from pathlib import Path

import xllc

SAXPY = (Path(__file__).parents[2] / "examples" / "saxpy-ptx.ll").read_text()
PTX = {"triple": "nvptx64-nvidia-cuda", "cpu": "sm_80"}
BROKEN = "define i32 @f() {\n  ret i32 %x\n}\n"


class Compile(unittest.TestCase):
    def test_text_and_bytes_give_the_same_code_and_kernels(self):
        output = xllc.compile(SAXPY, **PTX)
        self.assertIn(".entry saxpy(", output.text)
        self.assertEqual(output.kernels, (xllc.Kernel("saxpy", 24, 0, None, None, None, None, None),))
        bitcode = subprocess.run(["llvm-as-22"], input=SAXPY.encode(), capture_output=True, check=True).stdout
        for source in (SAXPY.encode(), bytearray(bitcode), memoryview(bitcode), "\ufeff" + SAXPY):
            self.assertEqual(xllc.compile(source, **PTX), output)

    def test_an_object_for_amd_says_what_its_kernel_needs(self):
        source = "define amdgpu_kernel void @k(ptr addrspace(1) %p) { store i32 1, ptr addrspace(1) %p  ret void }"
        output = xllc.compile(source, triple="amdgcn-amd-amdhsa", cpu="gfx900", file_type="obj")
        self.assertEqual(output.code[:4], b"\x7fELF")
        self.assertEqual((output.kernels[0].stack_bytes, output.kernels[0].has_dynamic_stack), (0, False))

    def test_flags_reach_the_compiler(self):
        output = xllc.compile(SAXPY, **PTX, flags=["-fp-contract=off", "-print-after", "legalize"])
        self.assertNotIn("fma", output.text)
        self.assertIn("IR Dump After legalize", output.log)

    def test_an_error_has_its_place_and_survives_a_worker(self):
        with self.assertRaises(xllc.Error) as caught:
            xllc.compile(BROKEN, **PTX, file_name="mine.ll")
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.function, error.line, error.column), ("f", 2, 11))
        self.assertTrue(str(error).startswith("mine.ll:2:11: error:"), str(error))
        self.assertIn(error.message, str(error))

    def test_bad_options_are_named(self):
        for options, said in [
            ({"cpu": "sm_8"}, "not a processor"),
            ({"opt_level": 7}, "-O takes"),
            ({"threads": -1}, "-threads takes a number"),
            ({"flags": ["-o", "file"]}, "only for the `xllc` program"),
            ({"flags": ["@file"]}, "is not a flag"),
        ]:
            with self.assertRaisesRegex(xllc.Error, said):
                xllc.compile(SAXPY, **PTX | options)
        for source, options in [(SAXPY, {"flags": "-O0"}), (5, {})]:
            with self.assertRaises(TypeError):
                xllc.compile(source, **options)

    def test_other_threads_run_meanwhile(self):
        source = "".join(f"define i32 @f{n}(i32 %x) {{ %y = udiv i32 %x, {n + 3}  ret i32 %y }}\n" for n in range(3000))
        steps, started = [], threading.Event()
        other = threading.Thread(target=lambda: started.wait() and steps.append("other"))
        # With so long an interval, only a thread that lets go of the interpreter lets another run.
        interval = sys.getswitchinterval()
        self.addCleanup(sys.setswitchinterval, interval)
        sys.setswitchinterval(1000)
        other.start()
        started.set()
        xllc.compile(source, **PTX)
        steps.append("compiled")
        other.join()
        self.assertEqual(steps, ["other", "compiled"])

    def test_the_command_is_installed(self):
        command = [Path(xllc.__file__).parents[4] / "bin" / "xllc", "-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_80"]
        good = subprocess.run(command, input=SAXPY, capture_output=True, text=True, check=False)
        bad = subprocess.run(command, input=BROKEN, capture_output=True, text=True, check=False)
        self.assertEqual((good.returncode, good.stdout), (0, xllc.compile(SAXPY, **PTX).text))
        self.assertEqual(bad.returncode, 1)
        self.assertIn(":2:11: error:", bad.stderr)
