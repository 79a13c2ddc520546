#!/bin/sh
# SPDX-License-Identifier: MIT
# Runs a command that starts sanitized programs. Older sanitizers fail where the kernel randomises
# many address bits, so that is turned off where it is allowed.
export SANITIZED=1
if setarch -R true 2>/dev/null; then
	exec setarch -R "$@"
fi
exec "$@"
