/* Prints each named set of events: its name, and then its members. */
#include "runtime/papi/choose.c"

int main(void) {
    for (const NamedSet *set = named_sets; set->name; set++, puts("")) {
        printf("%s", set->name);
        for (const char *const *member = set->members; *member; member++)
            printf(" %s", *member);
    }
}
