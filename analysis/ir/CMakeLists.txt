target_sources(oss_analysis PRIVATE arena.c directive.c gap.c outline.c program.c region.c token.c)
