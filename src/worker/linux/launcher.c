/* SPDX-License-Identifier: MIT */
#include "worker/linux/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "worker/linux/socket.h"
#include "worker/linux/supervisor.h"
#include "worker/system.h"

/* It answers before it loads the library, so only a wrong program comes near this. */
#define START_SECONDS 20

/* Returns 0 or an errno value. */
static int spawn(pid_t *pid, char **argv, int socket)
{
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return error;
	error = posix_spawn_file_actions_adddup2(&actions, socket, NJ_SOCKET_FD);
	/* Even the dynamic loader's complaints must stay off the caller's streams. */
	for (int fd = STDIN_FILENO; !error && fd <= STDERR_FILENO; fd++)
		error = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	if (!error)
		error = posix_spawn(pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* Without an exec, the command also works where its own file cannot be run, as under qemu. */
static int fork_into(nj_worker_main_fn *main, pid_t *pid, char **argv, int socket)
{
	*pid = fork();
	if (*pid)
		return *pid < 0 ? errno : 0;
	dup2(socket, NJ_SOCKET_FD);
	main(argv);
	__builtin_trap(); /* on Linux it ends its process itself */
}

static bool hear_process_number(struct nj_launcher *launcher)
{
	struct pollfd control = { (int)launcher->control.value, POLLIN, 0 };
	double deadline = nj_now() + START_SECONDS;
	int32_t process;

	while (poll(&control, 1, nj_poll_time(deadline)) < 0 && errno == EINTR)
		continue;
	if (recv(control.fd, &process, sizeof(process), MSG_DONTWAIT) != sizeof(process))
		return false;
	launcher->process = process;
	return true;
}

static const char *start_supervisor(struct nj_launcher *launcher, const struct nj_launch *launch)
{
	const char *argv[] = { launch->program, NJ_WORKER_FLAG, launch->library, NULL };
	int theirs = nj_socket_pair(SOCK_SEQPACKET, &launcher->control);
	bool answered;
	int error;
	pid_t pid;

	if (theirs < 0)
		return strerror(errno);
	error = launch->main ? fork_into(launch->main, &pid, (char **)argv, theirs)
			     : spawn(&pid, (char **)argv, theirs);
	close(theirs);
	if (error)
		return strerror(error);

	/* The process that we started leaves at once. The caller may reap it before we do. */
	answered = hear_process_number(launcher);
	if (!answered && waitpid(pid, NULL, WNOHANG) == 0)
		kill(pid, SIGKILL);
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	return answered ? NULL : "it did not answer as nvjl's worker does";
}

/* Returns 0 or an errno value. */
static int send_fds(const struct nj_launcher *launcher, const int *fds)
{
	int control = nj_socket_fd(&launcher->control);
	struct nj_fd_packet packet;

	memcpy(nj_fd_packet_init(&packet), fds, NJ_WORKER_FDS * sizeof(*fds));
	return sendmsg(control, &packet.header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? errno : 0;
}

const char *nj_launcher_ask(struct nj_launcher *launcher, const struct nj_launch *launch,
			    const int *fds)
{
	const char *problem;
	int error;

	if (launcher->control.identity && !send_fds(launcher, fds))
		return NULL;

	/* The first process of a container inherits every orphan, and so our last supervisor. */
	if (launcher->process && getpid() == 1)
		waitpid((pid_t)launcher->process, NULL, WNOHANG);
	nj_socket_close(&launcher->control);

	problem = start_supervisor(launcher, launch);
	error = problem ? 0 : send_fds(launcher, fds);
	if (problem || error)
		nj_socket_close(&launcher->control);
	return error ? strerror(error) : problem;
}
