"""Seeds for ldcache.c: a cache in each layout."""

from support.places import fake, must


def seeds(work):
    (work / "root/lib").mkdir(parents=True)
    (work / "root/lib/libnvJitLink.so.12").write_bytes(fake("12.4").read_bytes())
    caches = []
    for layout in ("new", "compat"):
        flags = ["-c", layout, "-f", "/dev/null", "-C", f"/{layout}"]
        must("/sbin/ldconfig", "-r", work / "root", *flags, "/lib")
        caches.append((work / "root" / layout).read_bytes())
    return caches
