"""Seeds for python_files.c."""


def seeds(work):
    return [
        b"Name: a\nRequires-Dist: a[x,y] (>=12,<13,~=12.4.0,!=1) ; platform_system == 'Linux'\n",
        b'Requires-Dist: A==12.4.*; extra == "x"\r\nRequires-Dist: a[x] @ file:///a\r\n\r\ntext',
        b"# comment\nlib\n/usr/bin \nimport site; site.addsitedir('/usr/lib')\n",
    ]
