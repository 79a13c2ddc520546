# python setup.py build_ext --inplace
import nvjl
from Cython.Build import cythonize
from setuptools import Extension, setup

extension = Extension(
    "linker",
    ["linker.pyx"],
    include_dirs=[nvjl.get_include()],
    extra_objects=[f"{nvjl.get_lib_dir()}/libnvjl.a"],
    libraries=["dl"],
)
setup(ext_modules=cythonize([extension]))
