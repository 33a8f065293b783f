target_sources(oss_analysis PRIVATE program.c)
