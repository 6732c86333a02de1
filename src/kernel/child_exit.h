/* kernel/child_exit.h: waiting for a child process among other descriptors. */
#pragma once

/* A descriptor that is readable once the child has ended, or -1 with errno set. The child's
 * status is left to be collected. */
int child_exit_fd(int pid);
