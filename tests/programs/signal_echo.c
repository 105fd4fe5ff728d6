/* SPDX-License-Identifier: MIT */
/* Prints its pid, and then the number and value of each signal that it gets, up to a SIGTERM. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	siginfo_t info = { 0 };
	sigset_t caught;

	sigfillset(&caught);
	sigdelset(&caught, SIGTSTP);
	sigdelset(&caught, SIGCONT);
	sigprocmask(SIG_SETMASK, &caught, NULL);
	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("pid %d\n", getpid());
	while (info.si_signo != SIGTERM) {
		if (sigwaitinfo(&caught, &info) > 0)
			printf("signal %d %d\n", info.si_signo,
			       info.si_code == SI_QUEUE ? info.si_value.sival_int : 0);
	}
	return 7;
}
