"""What pyproject.toml cannot say: the C extension, and the notebooks' place in the package."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["lfsgg_core*"]), "lfsgg_core.notebooks"],
    package_dir={"lfsgg_core.notebooks": "notebooks"},
    cffi_modules=["hts_c/binding.py:ffi"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
