"""Builds the native modules. Everything else about the package is in pyproject.toml."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from Cython.Build import cythonize
from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

KENLM_VERSION = "0.3.0"
KENLM_SHA256 = "c4628bb9fb63c8a6f9240035b8b037385cfc404cb72e933cf48878291edac1e8"
KENLM_MAX_ORDER = 6

# No -march: the kernels choose their vector instructions at run time. No fused multiply-add, so
# that results are the same on every processor.
FLAGS = ["-std=c++17", "-g0", "-ffp-contract=off", "-fno-wrapv", "-fvisibility=hidden"]
FLAGS += ["-fno-math-errno", "-fno-trapping-math"]  # no value changes, and more loops vectorise
FLAGS.insert(1, "-O" + os.environ.get("MOSES_FF_OPTIMIZE", "3"))
LINK_FLAGS = []
if sanitizers := os.environ.get("MOSES_FF_SANITIZE"):
    LINK_FLAGS += [f"-fsanitize={sanitizers}"]
    FLAGS += [*LINK_FLAGS, "-O1", "-g1", "-D_GLIBCXX_ASSERTIONS"]


def files(*patterns: str) -> list[str]:
    return sorted(str(path) for pattern in patterns for path in Path().glob(pattern))


def kenlm_root() -> Path:
    """A KenLM checkout: the user's, or the source distribution that pip fetches."""
    if os.environ.get("KENLM_ROOT"):
        return Path(os.environ["KENLM_ROOT"]).resolve()
    root = Path("build", f"kenlm-{KENLM_VERSION}")
    if not root.is_dir():
        download = Path("build", "download")
        download.mkdir(parents=True, exist_ok=True)
        requirement = download / "requirements.txt"
        requirement.write_text(f"kenlm=={KENLM_VERSION} --hash=sha256:{KENLM_SHA256}\n")
        options = ["--quiet", "--no-deps", "--no-binary=kenlm", "--no-build-isolation"]
        pip = [sys.executable, "-m", "pip", "download", *options]
        subprocess.run([*pip, "-r", requirement, "-d", download], check=True)
        with tarfile.open(download / f"{root.name}.tar.gz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(download)
        (download / root.name).rename(root)
    return root


class BuildWithKenlm(build_ext):
    def build_extension(self, extension: Extension) -> None:
        if extension.name == "moses_ff._engine":
            root = kenlm_root()
            extension.include_dirs.append(str(root))
            extension.sources = extension.sources + sorted(
                str(path)
                for folder in ("lm", "util", "util/double-conversion")
                for path in (root / folder).glob("*.cc")
                if not path.stem.endswith(("main", "test"))
            )
        super().build_extension(extension)


class BuildWithNativeSources(build_py):
    """Ships the sources that `moses-ff install-feature` copies into Moses."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            shutil.copytree("native", Path(self.build_lib, "moses_ff/native"), dirs_exist_ok=True)


def shared_options() -> dict[str, list[str]]:
    return {
        "depends": files("native/**/*.h", "python/*/*.h"),
        "include_dirs": ["native"],
        "extra_compile_args": list(FLAGS),
        "extra_link_args": list(LINK_FLAGS),
    }


engine = Pybind11Extension(
    "moses_ff._engine",
    files("python/engine/*.cpp", "native/*/*.cpp"),
    define_macros=[("KENLM_MAX_ORDER", str(KENLM_MAX_ORDER)), ("NDEBUG", None)],
    **shared_options(),
)
tuning = Pybind11Extension("moses_ff._tuning", files("python/tuning/*.cpp"), **shared_options())
training = Pybind11Extension(
    "moses_ff._training", files("python/training/*.cpp"), **shared_options()
)
feature = Extension("moses_ff.feature", ["python/feature.pyx"], language="c++", **shared_options())

ParallelCompile("MOSES_FF_BUILD_JOBS").install()
setup(
    packages=find_packages(include=["moses_ff*"]),
    package_dir={"": "."},  # so an editable install is on sys.path, where Cython seeks feature.pxd
    package_data={"": ["*.pyi", "*.pxd", "*.html", "*.json", "*.toml", "py.typed"]},
    ext_modules=[
        engine,
        tuning,
        training,
        *cythonize(feature, build_dir="build", include_path=["."], quiet=True),
    ],
    cmdclass={"build_ext": BuildWithKenlm, "build_py": BuildWithNativeSources},
)
