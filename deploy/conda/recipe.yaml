# For rattler-build; `make conda` builds it from this checkout.
context:
  local_inih: ${{ env.get("LOCAL_INIH", default="") }}

package:
  name: qshield
  version: ${{ env.get("QSHIELD_VERSION") }}

source:
  - path: ../..
  # conda-forge has no inih, so it is linked in. LOCAL_INIH names a folder to use instead of its repository,
  # with ini.h, LICENSE.txt, and ini.c or libinih.a.
  - if: local_inih
    then:
      path: ${{ local_inih }}
      use_gitignore: false
      target_directory: inih
    else:
      git: https://github.com/benhoyt/inih.git
      tag: r55
      target_directory: inih

build:
  number: 0
  skip: not linux
  script:
    - test -e inih/libinih.a || { $CC $CFLAGS -c inih/ini.c -o ini.o && $AR rcs inih/libinih.a ini.o; }
    - >-
      make -j"$CPU_COUNT" install PREFIX="$PREFIX" HIREDIS=yes SHIM_LDFLAGS=-static
      LIBRARY_CFLAGS="-Iinih -DHAVE_HIREDIS -isystem $PREFIX/include/hiredis"
      LIBRARY_LIBS="inih/libinih.a -lsqlite3 -lmicrohttpd -ljansson -lhiredis -pthread -lm"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - make
  host:
    - jansson
    - libhiredis
    - libmicrohttpd
    - libsqlite

tests:
  - script:
      - qshield --version | grep -F "$PKG_VERSION"
      # A shim with no scheduler behind it says so, as a shell would.
      - PATH=/nonexistent "$PREFIX/libexec/qshield/shims/slurm/squeue" || test $? = 127

about:
  summary: A caching proxy in front of batch-scheduler commands
  license: MIT AND BSD-3-Clause
  license_file:
    - LICENSE
    - inih/LICENSE.txt
