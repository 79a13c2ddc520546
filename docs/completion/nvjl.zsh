#compdef nvjl

local -a commands=(
  'probe:list the libraries on this machine, and the one chosen'
  'link:link device code, or replay a captured job'
  "inspect:show an input's kind, targets and toolkit"
  'doctor:find out why a program gets the wrong library'
  'run:run a command with the drop-in in front'
  'enable:put the drop-in in front for one Python environment'
  'disable:undo enable'
)
local help='(- *)--help[show help]' json='--json[print JSON]' cuda='--cuda=[the CUDA major]:major:(12 13)'
local isolate='--isolate[link in worker processes]'

if (( CURRENT == 2 )); then
  _arguments $help '(- *)--version[show the version]' '1: :{_describe command commands}'
  return
fi

shift words
(( CURRENT-- ))
case $words[1] in
  probe | inspect) _arguments -S $help $json '*:file:_files' ;;
  doctor)
    _arguments -S $help $json \
      '--strict[fail if the verdict is unknown]' \
      '--run[watch a command]:*::command:_normal' \
      '*:target:_files'
    ;;
  link)
    _arguments -S $help $cuda \
      '(--library)--each[run the job on every library]' \
      '(--each)--library=[use this library]:library:_files' \
      '--ltoir[write LTO-IR]' \
      '-o[the output]:output:_files' \
      '-arch=-[the target]:target:(sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120)' \
      '-lto[optimise at link time]' \
      '-ptx[write PTX]' \
      '*:input:_files'
    ;;
  run) _arguments -S $help $cuda $isolate '--audit[answer each request by name]' '*:::command:_normal' ;;
  enable) _arguments -S $help $cuda $isolate $json '--dry-run[write nothing]' '1:Python or prefix:_files' ;;
  disable) _arguments -S $help '1:Python or prefix:_files' ;;
esac
