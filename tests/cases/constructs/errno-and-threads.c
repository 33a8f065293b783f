/* Probes keep errno, and work on threads and in children that the program makes itself. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
static void *work(void *data) {
    errno = 1234;
    for (int i = 0; i < 100; i++) *(int *)data += i; /* expect: loop*2 */
    *(int *)data += errno;
    return NULL;
}
int main(void) {
    int a = 0, b = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, work, &a);
    work(&b);
    pthread_join(thread, NULL);
    printf("%d %d\n", a, b);
    return a != 6184 || b != 6184;
}
