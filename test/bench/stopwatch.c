// Runs a program, then prints a last line with the milliseconds that it took.
#define _POSIX_C_SOURCE 200809L
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int count, char **words) {
  pid_t child;
  int status;
  double start = now_ms();
  if (count < 2 || posix_spawn(&child, words[1], NULL, NULL, words + 1, environ) != 0) return 127;
  if (waitpid(child, &status, 0) < 0 || !WIFEXITED(status)) return 126;
  printf("\n%f", now_ms() - start);
  return WEXITSTATUS(status);
}
