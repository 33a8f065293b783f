target_sources(oss_analysis PRIVATE arena.c directive.c program.c region.c token.c)
