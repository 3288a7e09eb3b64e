"""The target configurations, and the settings that each is compiled with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    triple: str
    cpu: str
    features: str = ""
    few_registers: int = 0  # the least that every instruction can do with; 0 where there is no allocator
    flags: tuple[str, ...] = ()

    @property
    def architecture(self) -> str:
        return self.triple.partition("-")[0]

    @property
    def is_gpu(self) -> bool:
        return self.architecture in ("nvptx64", "amdgcn")

    @property
    def machine(self) -> list[str]:
        return [f"-mtriple={self.triple}", f"-mcpu={self.cpu}", f"-mattr={self.features}"]

    @property
    def settings(self) -> list[list[str]]:
        if not self.few_registers:
            return [[], ["-O0"]]
        others = [["-regalloc=regalloc2"]] if self.architecture == "x86_64" else []
        return [["-filetype=obj"], ["-O0"], [f"-register-limit={self.few_registers}"], *others]


TARGETS = {
    target.name: target
    for target in (
        Target("ptx", "nvptx64-nvidia-cuda", "sm_80", "+ptx80"),
        Target("hexagon", "hexagon-unknown-linux-musl", "hexagonv67", few_registers=9),
        Target("hvx", "hexagon-unknown-linux-musl", "hexagonv67", "+hvxv67,+hvx-length128b", few_registers=9),
        Target("si", "amdgcn-mesa-mesa3d", "tahiti", few_registers=40),
        Target("gfx9", "amdgcn-amd-amdhsa", "gfx900", few_registers=40),
        Target("cdna", "amdgcn-amd-amdhsa", "gfx942", few_registers=40),
        Target("rdna", "amdgcn-amd-amdhsa", "gfx1100", few_registers=40),
        Target("rdna4", "amdgcn-amd-amdhsa", "gfx1201", few_registers=40),
        Target("x86", "x86_64-unknown-linux-gnu", "x86-64", few_registers=9, flags=("-relocation-model=pic",)),
        Target("avx2", "x86_64-unknown-linux-gnu", "x86-64-v3", few_registers=9, flags=("-relocation-model=pic",)),
        Target("arm", "armv7-unknown-linux-gnueabihf", "generic", "+vfp3d16,-neon,-d32", few_registers=9),
        Target("neon", "armv7-unknown-linux-gnueabihf", "generic", "+neon,+thumb-mode", few_registers=24),
    )
}
