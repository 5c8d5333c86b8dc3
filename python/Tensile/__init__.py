"""The entry points by which CMake starts Tensile, leading to Taut."""
