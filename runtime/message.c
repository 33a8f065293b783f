/* The runtime's messages. They bypass stdio, whose buffers and locks are the program's. */
#include "runtime.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void warn(const char *format, ...) {
    char line[1024] = "ossrt: ";
    size_t prefix = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + prefix, sizeof line - prefix, format, arguments);
    va_end(arguments);

    size_t length = strlen(line);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)line[i] < ' ' || line[i] == '\x7f')
            line[i] = '?';
    line[length] = '\n';
    syscall(SYS_write, STDERR_FILENO, line, length + 1); /* write() could cancel the thread */
}
