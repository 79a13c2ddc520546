/* SPDX-License-Identifier: MIT */
/* The process that loads the library and forks the workers. worker/linux/supervisor.h says why. */
#include "worker/linux/supervisor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "worker/linux/socket.h"
#include "worker/program/serve.h"
#include "worker/system.h"

/* How often it looks for the caller, and how long a dismissed worker has to exit by itself. */
#define TICK_MS 100
/* It waits this long for a new request once its last worker has ended. */
#define LINGER_SECONDS 1

/* The first entries of the array that poll() watches. Then comes each worker's output socket. */
enum {
	REQUESTS,
	SIGNALS,
	FIRST_WORKER
};

struct worker {
	pid_t pid;
	int fds[NJ_WORKER_FDS];
	double kill_at; /* 0 while the caller wants it */
};

struct supervisor {
	struct nj_server server;
	pid_t caller;
	int signals;
	bool dismissed; /* the caller has gone, or has closed our socket */
	struct worker *workers;
	size_t count;
};

static enum nj_io read_all(struct nj_stream *stream, void *buffer, size_t size)
{
	(void)stream;
	for (size_t done = 0; done < size;) {
		ssize_t got = read(NJ_SOCKET_FD, (char *)buffer + done, size - done);

		if (got > 0)
			done += (size_t)got;
		else if (!got || errno != EINTR)
			return NJ_IO_CLOSED;
	}
	return NJ_IO_OK;
}

static enum nj_io write_all(struct nj_stream *stream, struct nj_bytes *pieces, size_t count)
{
	ssize_t sent;

	(void)stream;
	while ((sent = nj_socket_send(NJ_SOCKET_FD, pieces, count, 0))) {
		if (sent < 0 && errno != EINTR)
			return NJ_IO_CLOSED;
	}
	return NJ_IO_OK;
}

static bool wait_for_request(struct nj_server *server, unsigned seconds)
{
	(void)server;
	return poll(&(struct pollfd){ NJ_SOCKET_FD, POLLIN, 0 }, 1, 1000 * (int)seconds) > 0;
}

/* Whoever waits for the end of one of the caller's pipes must not have to wait for us. */
static void close_inherited_fds(void)
{
	DIR *dir = opendir("/proc/self/fd");
	const struct dirent *entry;
	int null;

	while (dir && (entry = readdir(dir))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > NJ_SOCKET_FD && fd != dirfd(dir))
			close(fd);
	}
	if (dir)
		closedir(dir);

	null = open("/dev/null", O_RDWR); /* NOLINT: nothing is run from here */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
	fflush(stdout); /* what a forking caller had not yet written */
}

/* Signals that the caller ignores or blocks would stay so. Ctrl-C is for the caller to handle. */
static int take_over_signals(void)
{
	sigset_t set;

	setsid();
	for (int number = 1; number < NSIG; number++)
		signal(number, number == SIGPIPE ? SIG_IGN : SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(SIG_SETMASK, &set, NULL);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

static _Noreturn void work(struct supervisor *self, const int *fds)
{
	sigset_t none;

	/* Safe here, though not towards a caller: it follows a thread, and the parent has just one.
	 */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);

	dup2(fds[NJ_FD_MESSAGES], NJ_SOCKET_FD);
	dup2(fds[NJ_FD_PRINTED], STDOUT_FILENO);
	dup2(fds[NJ_FD_PRINTED], STDERR_FILENO);
	close(fds[NJ_FD_MESSAGES]);
	close(fds[NJ_FD_PRINTED]);
	close(self->signals);
	for (size_t i = 0; i < self->count; i++) {
		close(self->workers[i].fds[NJ_FD_MESSAGES]);
		close(self->workers[i].fds[NJ_FD_PRINTED]);
	}

	nj_server_run(&self->server);
	shutdown(NJ_SOCKET_FD, SHUT_RDWR);
	exit(EXIT_SUCCESS);
}

/* Closing is not enough: if the caller forked while it made these, its child has copies. */
static void hang_up(const int *fds)
{
	for (int i = 0; i < NJ_WORKER_FDS; i++) {
		shutdown(fds[i], SHUT_RDWR);
		close(fds[i]);
	}
}

static bool receive_request(int *fds)
{
	struct nj_fd_packet packet;
	const void *received = nj_fd_packet_init(&packet);

	if (recvmsg(NJ_SOCKET_FD, &packet.header, MSG_DONTWAIT) <= 0 ||
	    packet.header.msg_controllen < CMSG_LEN(NJ_WORKER_FDS * sizeof(*fds)))
		return false;
	memcpy(fds, received, NJ_WORKER_FDS * sizeof(*fds));
	return true;
}

static void take_request(struct supervisor *self)
{
	struct worker worker = { .pid = -1 };
	struct worker *workers;

	if (!receive_request(worker.fds)) {
		self->dismissed = true;
		return;
	}
	workers = realloc(self->workers, (self->count + 1) * sizeof(*workers));
	if (workers) {
		self->workers = workers;
		worker.pid = fork();
	}
	if (!worker.pid)
		work(self, worker.fds);
	if (worker.pid > 0)
		workers[self->count++] = worker;
	else
		hang_up(worker.fds);
}

/* A caller whose request came too late then starts a new supervisor. */
static void turn_away_requests(void)
{
	int fds[NJ_WORKER_FDS];

	shutdown(NJ_SOCKET_FD, SHUT_RDWR);
	while (receive_request(fds))
		hang_up(fds);
}

static void reap(struct supervisor *self)
{
	struct nj_obituary obituary = { NJ_OBITUARY, 0 };
	struct signalfd_siginfo info;
	pid_t pid;

	while (read(self->signals, &info, sizeof(info)) > 0)
		continue;
	while ((pid = waitpid(-1, &obituary.status, WNOHANG)) > 0) {
		for (size_t i = 0; i < self->count; i++) {
			if (self->workers[i].pid != pid)
				continue;
			send(self->workers[i].fds[NJ_FD_PRINTED], &obituary, sizeof(obituary),
			     MSG_DONTWAIT);
			hang_up(self->workers[i].fds);
			self->workers[i] = self->workers[--self->count];
		}
	}
}

/* False if memory ran out. */
static bool take_turn(struct supervisor *self)
{
	struct pollfd *fds = calloc(FIRST_WORKER + self->count, sizeof(*fds));
	bool caller_lives;

	if (!fds)
		return false;
	fds[REQUESTS] = (struct pollfd){ self->dismissed ? -1 : NJ_SOCKET_FD, POLLIN, 0 };
	fds[SIGNALS] = (struct pollfd){ self->signals, POLLIN, 0 };
	for (size_t i = 0; i < self->count; i++)
		fds[FIRST_WORKER + i].fd =
			self->workers[i].kill_at > 0 ? -1 : self->workers[i].fds[NJ_FD_PRINTED];
	poll(fds, FIRST_WORKER + self->count, TICK_MS);

	/* The caller's sockets do not close with it if it has left a forked child behind. */
	caller_lives = kill(self->caller, 0) == 0 || errno != ESRCH;
	self->dismissed |= !caller_lives;
	for (size_t i = 0; i < self->count; i++) {
		struct worker *worker = &self->workers[i];

		if (worker->kill_at > 0 && nj_now() >= worker->kill_at)
			kill(worker->pid, SIGKILL);
		else if (worker->kill_at == 0 && (fds[FIRST_WORKER + i].revents || !caller_lives))
			worker->kill_at = nj_now() + TICK_MS / 1e3;
	}
	if (fds[SIGNALS].revents)
		reap(self);
	if (fds[REQUESTS].revents)
		take_request(self);
	free(fds);
	return true;
}

int nj_worker_main(char **argv)
{
	struct supervisor self = { { { read_all, write_all }, .wait = wait_for_request },
				   .caller = getppid() };
	int32_t process = fork();
	double leave_at = 0;

	if (process)
		_exit(process < 0);
	process = getpid();
	prctl(PR_SET_NAME, "nvjl-worker");
	close_inherited_fds();
	self.signals = take_over_signals();
	if (self.signals < 0 || send(NJ_SOCKET_FD, &process, sizeof(process), 0) < 0)
		_exit(EXIT_FAILURE);

	nj_server_load(&self.server, argv[2]);
	do {
		if (self.count || leave_at == 0)
			leave_at = nj_now() + LINGER_SECONDS;
	} while (take_turn(&self) && (self.count || (!self.dismissed && nj_now() < leave_at)));
	turn_away_requests();
	free(self.workers);
	exit(EXIT_SUCCESS);
}
