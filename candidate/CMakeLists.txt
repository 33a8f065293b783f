# osscand. The cost models are a library of their own, which their tests use too.
add_subdirectory(model)
add_subdirectory(tune)
add_subdirectory(verify)
add_subdirectory(port)

oss_embed(candidate/emit/resources.h emit/support/sections.h emit/support/table.h
    emit/support/lists.h emit/support/copies_omp.h emit/support/copies_acc.h
    emit/support/noted.h emit/support/parts.h emit/support/launch.h emit/support/mirrors_omp.h
    emit/support/mirrors_acc.h emit/support/assertions.h emit/support/layout.h
    emit/support/copies_unified.h emit/support/launch_unified.h emit/support/ranks.h
    emit/support/ranks_omp.h emit/support/ranks_acc.h emit/support/spares.h
    emit/support/present.h emit/support/copies_outlined.h emit/support/mirrors_outlined.h
    emit/support/views.h emit/support/kernels.h emit/support/api_cuda.h emit/support/api_hip.h
    emit/support/kernels_cuda.h emit/support/kernels_opencl.h)

add_executable(osscand
    main.c models.c options.c project.c result.c
    study/annotate.c study/annotate_fix.c study/annotate_kernel.c study/annotate_measured.c
    study/annotate_verdict.c study/counting.c study/focus.c study/join.c study/judging.c study/proofs.c
    study/progress.c study/reduced.c study/study.c study/tasks.c study/workers.c study/working.c
    legality/bulk_copy.c legality/callees.c legality/checks.c legality/clauses.c
    legality/existing.c legality/form.c legality/globals.c legality/kernel.c legality/legality.c
    legality/lift.c legality/maps.c legality/offload.c legality/reach.c legality/team.c
    legality/threads.c legality/counting.c legality/deferred.c legality/listed.c legality/notes.c
    legality/scratch.c legality/captures.c legality/outlining.c legality/spaces.c
    transform/catalog.c transform/fuse.c transform/nest.c transform/reorder.c transform/shape.c
    transform/split.c transform/lanes.c
    plan/array.c plan/choose.c plan/device_uses.c plan/exits.c plan/growth.c plan/holding.c
    plan/host_site.c plan/workload.c
    plan/host_uses.c plan/launches.c plan/measured.c plan/occurrences.c plan/placement.c
    plan/plan.c plan/port.c plan/price.c plan/ranks.c plan/regions.c plan/residency.c
    plan/selection.c plan/stretches.c plan/timing.c plan/totals.c plan/transfers.c plan/tree.c
    plan/uses.c plan/visits.c
    advice/advice.c advice/adviser.c advice/break_even.c advice/fusion.c advice/libraries.c advice/loops.c
    advice/assumed.c advice/halos.c advice/notes.c advice/obstacle.c advice/rank.c
    advice/region_steps.c advice/rules.c advice/summary.c
    emit/acc.c emit/awaken.c emit/body.c emit/data.c emit/dialect.c emit/directive.c emit/kernel.c emit/launch.c
    emit/names.c emit/omp.c emit/outside.c emit/patch.c emit/support.c emit/deferred.c
    emit/iteration.c emit/list.c emit/notes.c emit/setup.c
    emit/outlined/build.c emit/outlined/call.c emit/outlined/callee.c emit/outlined/code.c
    emit/outlined/dialects.c emit/outlined/file.c emit/outlined/function.c emit/outlined/slice.c
    emit/outlined/text.c emit/outlined/typed.c emit/outlined/unused.c
    ${CMAKE_CURRENT_BINARY_DIR}/resources.c)
target_link_libraries(osscand PRIVATE oss_model oss_libraries oss_annotations oss_rewrite oss_verify oss_port)
