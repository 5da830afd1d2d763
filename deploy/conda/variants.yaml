# The glibc of RHEL 8. conda-forge's own pinning replaces this file there.
c_compiler: [gcc]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
