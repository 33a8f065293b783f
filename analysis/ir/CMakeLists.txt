target_sources(oss_analysis PRIVATE arena.c directive.c outline.c program.c region.c token.c)
