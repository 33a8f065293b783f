/* Has no loop. */
#ifndef PLAIN_H
#define PLAIN_H
static const char *const plain_file = __FILE__;
#endif
