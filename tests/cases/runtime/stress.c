/* What programs do to a runtime. */
#include "scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

/* Follows the lines on standard input, each a letter and then a name or a number. */
static void script(char **words) {
    char line[512];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        const char *rest = line + 1;
        switch (line[0]) {
        case '+': OSS_REGION_BEGIN_DYNAMIC(rest); break;
        case '-': OSS_REGION_END_DYNAMIC(rest); break;
        case 'P': OSS_PHASE(*rest ? rest : NULL); break;
        case 'C': OSS_COUNTER_ADD("cells", atof(rest)); break;
        case 'L': OSS_COUNTER_ADD("line", atof(rest)); break;
        case 'S': usleep((useconds_t)(1000 * atoi(rest))); break;
        case '0': OSS_OFF(); break;
        case '1': OSS_ON(); break;
        case 'E': puts(rest); fflush(stdout); break;
        case 'K': raise(atoi(rest));
        case 'X': exit(atoi(rest));
        case 'Q': _exit(0);
        }
    }
}

static void sized(long n, const double *data) {
    static const char *const names[] = {"n", "data"};
    static const oss_product products[] = {{"n", 1, {0}}, {"n^3", 3, {0, 0, 0}}};
    static oss_region region = OSS_ADDRESSED_REGION("sized", "loop", "sized", __FILE__, "", "", "",
                                                    1, 1, 1, names, 2, products, 1);
    const oss_size sizes[] = {n, OSS_ADDRESS(data)};
    OSS_SIZED_PROBE(guard, region, sizes);
    if (n >= 1000000)
        usleep(20000);
}

static void *sizes_of_words(void *words) {
    static double data[2];
    static oss_region inner = OSS_REGION("inner", "loop", "inner", __FILE__, "", "", "", 2, 2);
    for (char **word = words; *word; word++) {
        sized(atol(*word), &data[(word - (char **)words) % 2]);
        OSS_TRIP_COUNTER(trips, inner);
        for (long i = 0; i < atol(*word); i++)
            OSS_TRIP(trips);
    }
    return NULL;
}

static void sizes(char **words) {
    pthread_t thread;
    pthread_create(&thread, NULL, sizes_of_words, words);
    sizes_of_words(words);
    pthread_join(thread, NULL);
}

static void rarely_long(char **words) {
    for (int i = 1; i <= 300000; i++)
        sized(i % 100000 ? 4 : 1000000, NULL);
}

static void short_and_long(char **words) {
    PROBE("outer");
    visits(300000);
    for (int i = 0; i < 3; i++) {
        PROBE("long");
        usleep(2000);
    }
}

static void *short_life(void *number) {
    PROBE("life");
    visits(10);
    OSS_COUNTER_ADD("cells", 2);
    sized((long)number, NULL);
    OSS_REGION_BEGIN("left open");
    if ((long)number % 2)
        pthread_exit(NULL);
    return NULL;
}

static void churn(char **words) {
    for (int round = 0; round < atoi(words[0]); round++)
        on_threads(4, short_life);
}

static void *outlive_main(void *unused) {
    usleep(20000);
    visits(5);
    return unused;
}

static void main_leaves(char **words) {
    pthread_t thread;
    visit();
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

static void pong(long depth);

static void ping(long depth) {
    PROBE("ping");
    if (depth % 3)
        pong(depth - 1);
    else if (depth > 0)
        ping(depth - 1);
}

static void pong(long depth) {
    PROBE("pong");
    ping(depth);
}

static void recursion(char **words) {
    ping(30000);
}

static sigjmp_buf landing;

__attribute__((noinline)) static void jump_from(int depth) {
    PROBE("jumper");
    OSS_REGION_BEGIN("marked");
    if (depth)
        jump_from(depth - 1);
    siglongjmp(landing, 1);
}

static void jumps(char **words) {
    PROBE("outer");
    for (volatile int i = 0; i < 1000; i++) {
        if (!sigsetjmp(landing, 0))
            jump_from(2);
        PROBE("after");
    }
}

static volatile long handled;

static void on_alarm(int number) {
    PROBE("handler");
    handled++;
}

static void signals(char **words) {
    visit();
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long count = 1;
    for (; handled < 300; count++)
        visit();
    signal(SIGALRM, SIG_IGN);
    printf("%ld %ld\n", count, handled);
}

static void jump_on_alarm(int number) {
    siglongjmp(landing, 1);
}

static void signals_that_jump(char **words) {
    static volatile int landings;
    visits(2);
    signal(SIGALRM, jump_on_alarm);
    if (!sigsetjmp(landing, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    if (++landings < 300)
        for (;;)
            visit();
    signal(SIGALRM, SIG_IGN);
    for (int i = 0; i < 7; i++) {
        PROBE("after");
    }
}

static int stop;

static void *new_paths(void *unused) {
    for (long i = 0; !__atomic_load_n(&stop, __ATOMIC_RELAXED) && i < 3000; i++) {
        char name[32];
        snprintf(name, sizeof name, "path %ld", i);
        OSS_REGION_BEGIN_DYNAMIC(name);
        OSS_REGION_END_DYNAMIC(name);
    }
    return unused;
}

/* Forks while another thread often holds the runtime's lock. */
static void forks(char **words) {
    PROBE("outer");
    visits(3);
    pthread_t thread;
    pthread_create(&thread, NULL, new_paths, NULL);
    for (int i = 0; i < 10; i++) {
        if (fork() == 0) {
            visits(100);
            exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    visits(4);
}

static void execs(char **words) {
    PROBE("outer");
    visits(3);
    if (words[0])
        execl("/proc/self/exe", "stress", "execs", (char *)NULL);
}

static void libraries(char **words) {
    for (int i = 0; i < 6; i++) {
        void *library = dlopen(words[i % 2], RTLD_NOW);
        CHECK(library);
        ((void (*)(double))dlsym(library, "work"))(atof(words[2]));
        dlclose(library);
    }
}

static void many_paths(char **words) {
    if (words[0])
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){atol(words[0]), atol(words[0])});
    int free_descriptor = dup(0);
    close(free_descriptor);
    errno = EDOM;
    visit();
    new_paths(NULL);
    visit();
    CHECK(errno == EDOM);
    CHECK(dup(0) == free_descriptor);
    puts("done");
}

static void *racing_paths(void *number) {
    for (int round = 0; round < 3; round++) {
        OSS_PHASE(round % 2 ? "odd" : "even");
        new_paths(NULL);
        visits(25000);
        if ((long)number == 0 && round == 2) {
            OSS_OFF();
            OSS_ON();
        }
    }
    return NULL;
}

static oss_region team_wait = OSS_REGION("wait", "omp-implicit-barrier", "wait", __FILE__, "", "", "", 1, 1);
static oss_team shared_team;
static pthread_barrier_t team_barrier;

/* What an OpenMP library does, where the sanitizer can see it. */
static void *team_member(void *number) {
    static oss_region region = OSS_REGION("team", "omp-parallel", "team", __FILE__, "", "", "", 1, 1);
    for (int round = 0; round < 100; round++) {
        OSS_GUARD guard = number ? 0 : oss_enter(&region, &guard);
        if (!number)
            shared_team = oss_team_of(&guard);
        pthread_barrier_wait(&team_barrier);
        {
            OSS_JOIN(joined, shared_team);
            if (oss_team_wait(shared_team, &team_wait))
                abort();
        }
        pthread_barrier_wait(&team_barrier);
    }
    return NULL;
}

static void races(char **words) {
    pthread_barrier_init(&team_barrier, NULL, 3);
    on_threads(3, team_member);
    on_threads(3, racing_paths);
    churn((char *[]){"40"});
    pthread_t thread;
    pthread_create(&thread, NULL, racing_paths, (void *)1); /* still running at exit */
    pthread_detach(thread);
    usleep(1000);
}

/* A visit that begins on one thread and ends on another, as an untied task's does. */
static oss_guard wandering;

static void *end_elsewhere(void *unused) {
    visit();
    oss_exit(&wandering);
    return unused;
}

static void migration(char **words) {
    static oss_region task = OSS_REGION("task", "omp-task", "task", __FILE__, "", "", "", 1, 1);
    PROBE("outer");
    for (int i = 0; i < 50; i++) {
        wandering = oss_enter(&task, &wandering);
        on_threads(1, end_elsewhere);
        PROBE("after");
    }
}

/* Each thread keeps its finished visits in a file of the test's, to hold the profile against. */
static volatile long (*finished)[3];

static void *until_killed(void *number) {
    volatile long *counts = finished[(long)number];
    PROBE("outer");
    for (long i = 0;; i++) {
        char name[32];
        snprintf(name, sizeof name, "path %ld", i % 500);
        OSS_REGION_BEGIN_DYNAMIC(name);
        for (int j = 0; j < 200; j++) {
            visit();
            counts[0]++;
            sized(j % 2 + 1, NULL);
            counts[1]++;
        }
        OSS_REGION_END_DYNAMIC(name);
        counts[2]++;
    }
    return NULL;
}

static void victim(char **words) {
    finished = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, open(words[0], O_RDWR), 0);
    on_threads(2, until_killed);
}

int main(int count, char **words) {
    SCENARIO(script);
    SCENARIO(sizes);
    SCENARIO(rarely_long);
    SCENARIO(short_and_long);
    SCENARIO(churn);
    SCENARIO(main_leaves);
    SCENARIO(recursion);
    SCENARIO(jumps);
    SCENARIO(signals);
    SCENARIO(signals_that_jump);
    SCENARIO(forks);
    SCENARIO(execs);
    SCENARIO(libraries);
    SCENARIO(many_paths);
    SCENARIO(races);
    SCENARIO(migration);
    SCENARIO(victim);
    return 2;
}
