target_sources(oss_analysis PRIVATE caller.c constant.c context.c hull.c prove.c scope.c section.c
    spell.c stretch.c)
