target_sources(oss_analysis PRIVATE program.c)
target_sources(oss_analysis PRIVATE directive.c)
