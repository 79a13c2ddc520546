# shellcheck shell=bash
# Completion of nvjl for bash. Where this offers nothing, bash completes file names.

_nvjl() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='' i

	# What follows "run --" or "doctor --run" is another command's.
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ "${COMP_WORDS[1]} ${COMP_WORDS[i]}" =~ ^(run --|doctor --run)$ ]]; then
			declare -F _command_offset >/dev/null && _command_offset $((i + 1))
			return 0
		fi
	done

	if ((COMP_CWORD == 1)); then
		words='probe link inspect doctor run enable disable'
		[[ $current == -* ]] && words='--help --version'
	elif [[ $previous == --cuda ]]; then
		words='12 13'
	elif [[ $current == -* ]]; then
		case ${COMP_WORDS[1]} in
		probe | inspect) words='--json' ;;
		doctor) words='--json --strict --run' ;;
		link) words='--each --ltoir --cuda --library -o -arch -lto -ptx -g -lineinfo -verbose' ;;
		run) words='--cuda --audit --isolate' ;;
		enable) words='--cuda --isolate --dry-run --json' ;;
		esac
		words+=' --help'
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o bashdefault -o default -F _nvjl nvjl
