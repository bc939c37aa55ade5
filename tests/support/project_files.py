"""The files of a project outside its store, byte for byte."""


def put(project, name, text):
    path = project.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def read(project, name):
    return (project.root / name).read_bytes().decode()


def files(project):
    found = (path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(project.root).as_posix(): path.read_bytes() for path in found}
