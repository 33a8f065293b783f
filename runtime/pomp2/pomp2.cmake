# POMP2, so that code which opari2 or `ossinstr --api pomp2` instrumented is measured.
target_sources(ossrt PRIVATE pomp2/construct.c pomp2/events.c pomp2/locks.c)
