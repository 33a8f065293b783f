# All that a build needs, for users without root. See docs/install.md.
name: offload-scout
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - pkg-config
  - clangdev >=19
  - glib >=2.68
  - jansson
  - isl
  - libxml2-devel
  - libhwloc >=2
  - elfutils
  - zlib
  - zstd
  - xz
  - bzip2
  - gawk
