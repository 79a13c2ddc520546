"""doctor --run: it sees through launchers, blames only what failed, and disturbs nothing."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from doctor.asking import codes, cure, doctor, watch
from doctor.parts import MAIN, caller, make_venv, put, run_path, soname
from support.environments import install, loader_of, replace, venv
from support.places import NVJL, REAL, RELEASE_PREFIX, component, must, run, variables
from support.starting import CUSPARSE, compile_c, freeze, script

SO = soname(12)
QUICK = pytest.mark.quick


@pytest.fixture
def app(parts, tmp_path):
    """A program that needs 12.8 and brings it, and a stale folder with 12.1."""
    put(parts.nvjitlink((12, 8)), tmp_path / "lib" / SO)
    put(parts.nvjitlink((12, 1)), tmp_path / "stale" / SO)
    file = parts.client("", (12, 8), run_path("RUNPATH", "$ORIGIN/../lib"), program=True)
    return put(file, tmp_path / "bin/app")


@QUICK
@pytest.mark.parametrize(
    ("body", "fix"),
    [
        ('LD_LIBRARY_PATH={stale} exec "$1"', "export LD_PRELOAD="),
        ('export LD_PRELOAD=libm.so.6 LD_LIBRARY_PATH={stale}; "$1"', " run --audit -- "),
        ('cd {stale}; env -i LD_LIBRARY_PATH=. "$1"', "ln -sb "),
    ],
    ids=["sets-the-path", "sets-the-preload", "empties-the-environment"],
)
def test_launcher(body, fix, app, tmp_path):
    launcher = script(tmp_path / "launch", body.format(stale=tmp_path / "stale"))
    read = doctor(launcher)
    assert read["verdict"] == "unknown" and read["watch"] == f"{NVJL} doctor --run {launcher}"
    command = [launcher, app]
    assert fix in cure(["--run", *command], command, tmp_path / "stale" / SO, HOME="/")["fix"]


def test_frozen_program_with_an_old_copy(tmp_path):
    install(tmp_path / "site", "cusparse/12.4")
    code = "import ctypes, sys; ctypes.CDLL(sys._MEIPASS + '/libcusparse.so.12')"
    program = freeze(tmp_path / "work", code) / "app/app"
    os.link(tmp_path / "site" / CUSPARSE, program.parent / "_internal/libcusparse.so.12")
    old = replace(program.parent / "_internal" / SO, REAL["12.1"].path)
    assert run(program).returncode
    assert {doctor(each)["verdict"] for each in (program, program.parent)} == {"unknown"}
    cure(["--run", program], [program], old, "12.1.105", "__nvJitLink")


def test_files_that_are_gone_at_the_end(app, tmp_path):
    body = f"cd {tmp_path}; cp -r stale x; LD_LIBRARY_PATH=$PWD/x {app}; rm -r x; exit 1"
    [problem] = watch("sh", "-c", body)["problems"]
    assert f"12.1 ({tmp_path}/x/{SO})" in problem["summary"]


@QUICK
def test_tree_of_sibling_folders(parts, tmp_path):
    """As Julia's artifacts: the program loads each library by its path, in its own order."""
    old = put(parts.nvjitlink((12, 1)), tmp_path / "tree/a1/lib" / SO)
    good = put(parts.nvjitlink((12, 8)), tmp_path / "toolkit" / SO)
    client = put(parts.client("libsparse.so", (12, 4)), tmp_path / "tree/b2/lib/libsparse.so")
    source = f"""#include <dlfcn.h>
        int main(void) {{ dlopen("{old}", RTLD_LAZY | RTLD_GLOBAL);
            return !dlopen("{client}", RTLD_NOW); }}"""
    program = compile_c(tmp_path / "tree/bin/julia", source, "-ldl")
    for added in ({}, {"LD_LIBRARY_PATH": good.parent}):
        assert run(program, **added).returncode
        for target in (program, tmp_path / "tree"):
            assert doctor(target, **added)["verdict"] == "unknown"
    assert codes(watch(program)) == ["missing-symbol"]
    cure(["--run", program], [program], old, "its full path")


@QUICK
@pytest.mark.parametrize("ending", ["", "raise ValueError('unrelated')", "raise SystemExit(2)"])
def test_error_that_the_program_recovers_from(ending, parts, tmp_path):
    site = make_venv(tmp_path / "env")
    parts.install_nvjitlink(site, (12, 8))
    stale = put(parts.nvjitlink((12, 1)), tmp_path / "stale" / SO)
    client = put(parts.client("libclient.so", (12, 8)), site / "package/libclient.so")
    (site / "package/__init__.py").write_text(f"""from ctypes import CDLL
try:
    CDLL("{client}")
except OSError:
    CDLL("{site}/nvidia/nvjitlink/lib/{SO}")
    CDLL("{client}")
{ending}""")
    python = tmp_path / "env/bin/python"
    report = watch(python, "-c", "import package", LD_LIBRARY_PATH=stale.parent)
    assert report["verdict"] == ("unknown" if ending else "ok")
    assert {each["version"] for each in report["clients"]} == {"12.8"}
    assert any("recovered" in each for each in report["notes"])
    assert doctor(python, LD_LIBRARY_PATH=stale.parent)["verdict"] == "unknown"


@pytest.mark.parametrize(
    "probe",
    [
        "try: ctypes.CDLL('libcudnn.so.8')\nexcept OSError: pass",
        f"hasattr(ctypes.CDLL('{SO}'), 'nvJitLinkGetLinkedLTOIR_')",
        f"hasattr(ctypes.CDLL('{SO}'), '__nvJitLinkCreate_12_9')",
    ],
    ids=["library", "unknown-function", "function-of-no-copy"],
)
def test_probe_before_an_unrelated_failure(probe, app, tmp_path):
    for ending, verdict in ("", "ok"), ("1 / 0", "unknown"):
        code = f"import ctypes\n{probe}\n{ending}"
        report = watch(sys.executable, "-c", code, LD_LIBRARY_PATH=tmp_path / "lib")
        assert (report["verdict"], report["exit_status"]) == (verdict, len(ending) > 0)


def test_launcher_that_tries_again(app, tmp_path):
    report = watch("sh", "-c", f"LD_LIBRARY_PATH={tmp_path}/stale {app} || {app}; exit 5")
    assert report["verdict"] == "unknown" and "status 5" in report["unknown"][0]


def test_bindings_without_plain_names(tmp_path):
    env = venv(tmp_path / "env", "bindings/12", "nvjitlink/12.1")
    ask = "from cuda.bindings import nvjitlink; nvjitlink.version()"
    [problem] = watch(env.python, "-c", ask)["problems"]
    assert "nvJitLinkVersion" in problem["summary"] and "cu12>=12.3" in problem["fix"]


def test_compiler_newer_than_the_linker(tmp_path):
    env = venv(tmp_path / "env", "bindings/12", "nvjitlink/12.4", "nvrtc/12.8")
    code = """from cuda.bindings import nvjitlink as j, nvrtc as r
program = r.nvrtcCreateProgram(b"__global__ void k() {}", b"k.cu", 0, [], [])[1]
r.nvrtcCompileProgram(program, 1, [b"-rdc=true"])
ptx = b" " * r.nvrtcGetPTXSize(program)[1]
r.nvrtcGetPTX(program, ptx)
job = j.create(1, ["-arch=sm_80"])
"""
    link = "j.add_data(job, j.InputType.PTX, ptx, len(ptx), 'k'); j.complete(job)"
    assert codes(watch(env.python, "-c", code + link)) == ["compiler-newer-than-linker"]
    assert watch(env.python, "-c", code + "1 / 0")["verdict"] == "unknown"


def test_real_client_in_a_thread_of_a_forked_child(tmp_path):
    env = venv(tmp_path / "env", "cusparse/12.4", "nvjitlink/12.4")
    code = f"""import concurrent.futures, os, sys
if os.fork():
    sys.exit(os.wait()[1] != 0)
pool = concurrent.futures.ThreadPoolExecutor()
pool.submit(exec, {loader_of(env.site / CUSPARSE)[1]!r}).result()"""
    command = [env.python, "-c", code]
    stale = REAL["12.1"].path
    cure(["--run", *command], command, stale, env.library, LD_LIBRARY_PATH=stale.parent)
    [client] = watch(*command, LD_LIBRARY_PATH=stale.parent)["clients"]
    assert (client["rule"], client["version"]) == ("nvjl enable", "12.4.127")


# What the command must not notice

SURROUNDINGS = """import os, signal, sys
maps = {line.split()[-1] for line in open("/proc/self/maps") if "/" in line}
print(sorted(os.environ.items()), os.listdir("/proc/self/fd"), sorted(maps), sys.stdin.read())
print([line for line in open("/proc/self/status") if line.startswith(("SigIgn", "SigBlk"))])"""


@QUICK
def test_command_sees_what_it_would_alone(tmp_path):
    command = ["sh", "-c", '"$@"', "sh", sys.executable, "-c", SURROUNDINGS]
    added = {"TMPDIR": tmp_path, "cwd": tmp_path, "stdin": "typed", "NVJL_CAPTURE": tmp_path}
    alone = must(*command, **added)
    assert must(NVJL, "doctor", "--run", *command, **added).startswith(alone + "\nnvjl ")
    done = run(NVJL, "doctor", "--json", "--run", "--", *command, **added)
    assert done.stderr == alone and json.loads(done.stdout)["verdict"] == "ok"
    assert not list(tmp_path.iterdir())


def test_ignored_children_and_closed_descriptors(app, tmp_path):
    def strip():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.close(0)
        os.close(2)

    code = "import os, signal; print(os.listdir('/proc/self/fd'), signal.getsignal(17))"
    starts = {"preexec_fn": strip, "env": variables(), "text": True}
    alone = subprocess.check_output([sys.executable, "-c", code], **starts)
    watched = subprocess.check_output(
        [NVJL, "doctor", "--run", sys.executable, "-c", code], **starts
    )
    assert watched.startswith(alone)
    for arguments in [app], ["--run", app]:
        report = json.loads(
            subprocess.check_output([NVJL, "doctor", "--json", *arguments], **starts)
        )
        assert (report["verdict"], report["trial_links"]) == ("ok", ["12.8 ok"])


def test_program_that_closes_every_descriptor(app, tmp_path):
    code = f"""import ctypes, os
os.closerange(3, 1 << 16)
files = [open(f"{tmp_path}/file-{{each}}", "w") for each in range(20)]
ctypes.CDLL("{tmp_path}/lib/{SO}")"""
    assert watch(sys.executable, "-c", code)["clients"][0]["version"] == "12.8"
    assert [each.stat().st_size for each in tmp_path.glob("file-*")] == [0] * 20


def test_auxiliary_vector_still_follows_the_environment(tmp_path):
    source = """#include <elf.h>
        int main(int count, char **arguments, char **variables) {
            while (*variables) variables++;
            for (Elf64_auxv_t *entry = (void *)(variables + 1); entry->a_type; entry++)
                if (entry->a_type == AT_PAGESZ) return 0;
            return 1; }"""
    assert watch("env", "-i", compile_c(tmp_path / "walk", source))["verdict"] == "ok"


@pytest.mark.parametrize("kind", ["thread", "address", "leak", "jemalloc", "conda's jemalloc"])
def test_sanitizers_and_allocators(kind, parts, app, tmp_path):
    source = """#include <pthread.h>
        #include <stdlib.h>
        #include <unistd.h>
        static void *idle(void *p) { void *volatile kept = malloc(9); pause(); return kept; }
        int nvJitLinkVersion(unsigned *, unsigned *);
        int main(void) { pthread_t t; unsigned n; pthread_create(&t, 0, idle, 0); pthread_detach(t);
            usleep(10000); return nvJitLinkVersion(&n, &n); }"""
    conda = component("jemalloc") / "lib"
    flags = {
        "jemalloc": ["-l:libjemalloc.so.2"],
        "conda's jemalloc": [conda / "libjemalloc.so.2", f"-Wl,-rpath,{conda}"],
    }.get(kind, [f"-fsanitize={kind}"])
    library = tmp_path / "lib" / SO
    program = compile_c(app, source, "-pthread", "-Wl,--no-as-needed", *flags, library)
    # TSan of this age cannot live with the widest randomisation of addresses.
    command = ["setarch", "-R", program]
    must(*command, LD_LIBRARY_PATH=library.parent)
    report = watch(*command, LD_LIBRARY_PATH=library.parent)
    assert (report["verdict"], report["clients"][0]["gets"]) == ("ok", str(library))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
@pytest.mark.parametrize("handled", [True, False])
def test_signals_are_passed_on(number, handled):
    handler = "lambda *_: os._exit(0)" if handled else "signal.SIG_DFL"
    code = f"import os, signal, time; signal.signal({number:d}, {handler})"
    code += "; os.write(2, b'!'); time.sleep(99)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": variables()}
    with subprocess.Popen(
        [NVJL, "doctor", "--json", "--run", sys.executable, "-c", code], **pipes
    ) as process:
        assert process.stderr.read(1) == b"!"
        process.send_signal(number)
        assert json.load(process.stdout)["exit_status"] == (0 if handled else 128 + number)
    assert process.returncode == (0 if handled else 3)


def test_stopped_child_stays_stopped():
    code = """import os, signal
child = os.fork()
if not child:
    os.kill(os.getpid(), signal.SIGSTOP)
    os._exit(7)
assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1]) and os.waitpid(child, os.WNOHANG) == (0, 0)
os.kill(child, signal.SIGCONT)
assert os.wait()[1] == 7 << 8"""
    assert watch(sys.executable, "-c", code)["verdict"] == "ok"


def test_process_that_outlives_the_command(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    body = f"(cat {tmp_path}/in; env; echo done) <&- >{tmp_path}/fifo 2>&1 &"
    os.mkfifo(tmp_path / "in")
    assert "left processes" in watch("sh", "-c", f"exec >/dev/null 2>&1; {body}")["unknown"][0]
    with (tmp_path / "fifo").open() as output:
        (tmp_path / "in").write_text("")
        printed = output.read()
    assert printed.endswith("done\n") and "LD_DEBUG" not in printed and "file=" not in printed


# What cannot be watched


@QUICK
def test_unwatchable_commands_run_and_are_unknown(parts, app, tmp_path):
    static = parts.compile(caller() + MAIN, "-static")
    nested = [NVJL, "doctor", "--run", app]
    for command, added in ([static], {}), ([app], {"LD_DEBUG": "statistics"}):
        report = watch(*command, **added)
        assert report["exit_status"] == 0 and "could not be watched" in report["unknown"][0]
    # A command that is itself a tracer gets its way.
    assert "No problems found" in run(NVJL, "doctor", "--json", "--run", *nested).stderr
    source = (
        "#include <sys/ptrace.h>\nint main(void) { return (int)ptrace(PTRACE_TRACEME, 0, 0, 0); }"
    )
    assert watch(compile_c(tmp_path / "traced", source))["exit_status"] == 0


def test_where_ptrace_is_forbidden(app, tmp_path):
    source = """#include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(int count, char **words) {
            struct sock_filter rules[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 1),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules });
            return execv(words[1], words + 1); }"""
    done = run(compile_c(tmp_path / "confined", source), NVJL, "doctor", "--json", "--run", app)
    report = json.loads(done.stdout)
    assert (done.returncode, report["exit_status"]) == (3, 0) and "ptrace" in report["unknown"][0]


def test_set_gid_program_keeps_its_privileges():
    """As root, this runs the doctor as nobody; any other user must have a second group."""
    is_root = os.geteuid() == 0
    group = 1 if is_root else next(each for each in os.getgroups() if each != os.getgid())
    user = {"user": 65534, "group": 65534} if is_root else {}
    source = f"#include <unistd.h>\nint main(void) {{ return getegid() != {group}; }}"
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        nvjl = shutil.copy(RELEASE_PREFIX / "bin/nvjl", name)
        program = compile_c(Path(name) / "program", source)
        os.chown(program, -1, group)
        program.chmod(0o2755)
        for command in [program], ["sh", "-c", program]:
            done = subprocess.run(
                [nvjl, "doctor", "--json", "--run", *command], capture_output=True, cwd=name, **user
            )
            report = json.loads(done.stdout)
            assert report["exit_status"] == 0 and "privileges" in report["unknown"][0]
        assert "privileges" in watch("sh", "-c", program)["unknown"][0]
        assert "set-gid" in doctor(program)["unknown"][0]


def test_command_that_does_not_start(tmp_path):
    report = watch(tmp_path / "absent")
    assert codes(report) == ["bad-target"] and "No such file" in report["problems"][0]["summary"]
    assert run(NVJL, "doctor", "--run").returncode == 2
    assert run(NVJL, "doctor", "ls", "--run", "ls").returncode == 2


def test_function_that_is_bound_at_its_first_call(parts, app, tmp_path):
    source = """int __nvJitLinkDestroy_12_8(void **);
        int main(int count, char **words) { void *job = 0;
            return count > 1 && __nvJitLinkDestroy_12_8(&job) < 0; }"""
    flags = [parts.nvjitlink((12, 8)), "-Wl,-z,lazy", run_path("RUNPATH", tmp_path / "lib")]
    compile_c(app, source, *flags)
    stale = {"LD_LIBRARY_PATH": tmp_path / "stale"}
    assert watch(app, **stale)["verdict"] == "ok"
    assert watch("sh", "-c", f"{app} && false", **stale)["verdict"] == "unknown"
    cure(["--run", app, "call"], [app, "call"], "__nvJitLinkDestroy_12_8", **stale)


def test_library_that_is_cut_off(app, tmp_path):
    os.truncate(tmp_path / "stale" / SO, 5000)
    cure(["--run", app], [app], "truncated", LD_LIBRARY_PATH=tmp_path / "stale")


def test_exec_from_a_second_thread(app):
    code = f"import os, threading; threading.Thread(target=os.execl, args=['{app}', 'a']).start()"
    assert watch(sys.executable, "-c", code)["clients"][0]["path"] == str(app)
