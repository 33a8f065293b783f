# `osscand verify`. What it loads into builds and runs is in runtime/strict.
oss_embed(candidate/verify/outlined.h cuda.h.in)
add_library(oss_verify STATIC ${CMAKE_CURRENT_BINARY_DIR}/resources.c outlined.c outlined_build.c
            kernel_log.c align.c build.c cause.c compare.c compilers.c coverage.c fault.c findings.c link.c
            options.c order.c outcome.c rounding.c shell.c source.c tokens.c verify.c workspace.c)
target_link_libraries(oss_verify PRIVATE oss_annotations PkgConfig::JANSSON)
target_compile_definitions(oss_verify PRIVATE OSS_STRICT_HAS_CLANG=$<BOOL:${OSS_STRICT_HAS_CLANG}>
                           OSS_HOST_TARGET="${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu")
add_dependencies(oss_verify ossrt-strict ossrt-strict-gomp ossrt-verify-run ossrt-verify-compiler
                 ossrt-verify-gpu ossrt-verify-spoil ossrt-strict-grid)
