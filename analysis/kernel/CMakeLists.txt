target_sources(oss_analysis PRIVATE kernel.c launch.c warp.c)
